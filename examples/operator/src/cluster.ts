// The few requests that the operator makes.
import {
  ApiException,
  CustomObjectsApi,
  KubeConfig,
  type KubernetesObject,
  KubernetesObjectApi,
  makeInformer,
  PatchStrategy,
  setHeaderOptions,
} from "@kubernetes/client-node";
import { type Website, type WebsiteStatus, websiteKind } from "./website.ts";

const fieldManager = "website-operator";
const retryMs = 1000;

const config = new KubeConfig();
config.loadFromDefault();
const objects = KubernetesObjectApi.makeApiClient(config);
const customObjects = config.makeApiClient(CustomObjectsApi);

function ignoreNotFound(error: unknown): undefined {
  if (error instanceof ApiException && error.code === 404) return undefined;
  throw error;
}

export function readWebsite(namespace: string, name: string): Promise<Website | undefined> {
  return objects.read<Website>({ ...websiteKind, metadata: { namespace, name } }).catch(ignoreNotFound);
}

/** Server-side apply: creates the object, or puts back the fields that we set. */
export function apply<T extends KubernetesObject>(object: T): Promise<T> {
  return objects.patch(object, undefined, undefined, fieldManager, true, PatchStrategy.ServerSideApply);
}

export async function remove(object: KubernetesObject): Promise<void> {
  await objects.delete(object).catch(ignoreNotFound);
}

/** The version makes this fail, rather than drop a finalizer that someone has added since we read. */
export async function setFinalizers(site: Website, finalizers: string[]): Promise<void> {
  const { name, namespace, resourceVersion } = site.metadata;
  const patch = { ...websiteKind, metadata: { name, namespace, resourceVersion, finalizers } };
  await objects.patch(patch, undefined, undefined, fieldManager, undefined, PatchStrategy.MergePatch);
}

export async function setStatus({ metadata: { name, namespace } }: Website, status: WebsiteStatus): Promise<void> {
  await customObjects.patchNamespacedCustomObjectStatus(
    { group: "example.com", version: "v1", plural: "websites", namespace, name, fieldManager, body: { status } },
    setHeaderOptions("Content-Type", PatchStrategy.MergePatch),
  );
}

/** Reports each object of a kind, and then each change, in WATCH_NAMESPACE or else everywhere. */
export async function watch(apiVersion: string, kind: string, onChange: (object: KubernetesObject) => void) {
  const namespace = process.env.WATCH_NAMESPACE || undefined;
  const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  const path = `${root}${namespace ? `/namespaces/${namespace}` : ""}/${kind.toLowerCase()}s`;
  const informer = makeInformer(config, path, () => objects.list(apiVersion, kind, namespace));
  informer.on("change", onChange);
  informer.on("error", (error) => {
    console.error(`cannot watch ${path}: ${error}`);
    setTimeout(() => informer.start(), retryMs);
  });
  await informer.start();
}
