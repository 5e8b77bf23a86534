// Follows the CRDs that are established.
import { getKey, getList, getString, isMap, type JsonMap } from "../../data/json.ts";
import { conditionOf, nameOf, uidOf, versionOf } from "../../data/objects.ts";
import { hasStatus } from "../../kube/errors.ts";
import { Informer } from "../../kube/informer.ts";
import { retry } from "../../kube/retry.ts";
import { sleep, withTimeout } from "../../util/time.ts";
import type { ControllerContext } from "./context.ts";

interface CustomKind {
  /** Changes if the CRD is made again, or serves other versions. Either breaks a watch of the kind. */
  id: string;
  /** One for each served version, as `example.com/v1/widgets`. */
  resources: string[];
}

const crds = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
const requestMs = 30_000;
const discoveryMs = 5000;
// For this long after a CRD is established, the API server holds each creation of its kind back, for other servers.
const heldBackMs = 5000;

function kindOf(crd: JsonMap): CustomKind | undefined {
  if (!conditionOf(crd, "Established", "True")) return undefined;
  const [group, plural] = [getString(crd, "spec", "group"), getString(crd, "spec", "names", "plural")];
  const resources = getList(crd, "spec", "versions")
    .filter((version) => getKey(version, "served") === true)
    .map((version) => `${group}/${getString(version, "name")}/${plural}`);
  return { id: [uidOf(crd), ...resources].join(" "), resources };
}

export class CustomKinds {
  changedAt = 0;
  readonly #informer: Informer<CustomKind | undefined>;

  constructor(
    private readonly context: ControllerContext,
    onChange: () => void,
  ) {
    const { client, signal, onError } = context;
    this.#informer = new Informer(client, crds, {
      signal,
      onError: (error) => onError("watching CRDs", error),
      keep: (crd) => {
        this.#backdate(crd).catch((error) => hasStatus(error, 409) || onError(`updating ${nameOf(crd)}`, error));
        return kindOf(crd);
      },
      onChange: (kind, before) => {
        if (kind?.id === before?.id) return;
        this.changedAt = performance.now();
        onChange();
      },
    });
  }

  established = (): string[] => this.#informer.list().flatMap((kind) => kind?.id ?? []);

  /** The same by a consistent read, which the watch may be behind. */
  async read(parent?: AbortSignal): Promise<string[]> {
    const { objects } = await retry(requestMs, parent, (signal) => this.context.client.list(crds, signal));
    return objects.flatMap((crd) => kindOf(crd)?.id ?? []);
  }

  /** Those that are established now, once discovery lists them too. */
  async served(): Promise<string[]> {
    const { client, signal } = this.context;
    await this.#informer.synced;
    const kinds = this.#informer.list().flatMap((kind) => kind ?? []);
    for (const deadline = performance.now() + discoveryMs; kinds.length > 0 && performance.now() < deadline; ) {
      const all = await withTimeout(requestMs, signal, (bounded) => client.discovery.allResources(bounded, true));
      const listed = new Set(all.map(({ apiVersion, plural }) => `${apiVersion}/${plural}`));
      const current = new Set(this.established());
      if (kinds.every(({ id, resources }) => !current.has(id) || resources.every((one) => listed.has(one)))) break;
      await sleep(25, signal);
    }
    return kinds.map(({ id }) => id);
  }

  /** There is no other server here, and the time of that condition is all that the API server goes by. */
  async #backdate(crd: JsonMap): Promise<void> {
    const established = conditionOf(crd, "Established", "True");
    const ageMs = Date.now() - Date.parse(getString(established, "lastTransitionTime") ?? "");
    if (!isMap(established) || !(ageMs < heldBackMs)) return;
    const lastTransitionTime = new Date(Date.now() - heldBackMs).toISOString().replace(/\.\d+/, "");
    const conditions = getList(crd, "status", "conditions").map((one) =>
      one === established ? { ...established, lastTransitionTime } : one,
    );
    const body = { metadata: { resourceVersion: versionOf(crd) ?? "" }, status: { conditions } };
    const { client, signal } = this.context;
    await client.patch({ ...crds, name: nameOf(crd) }, body, { subresource: "status", signal });
  }
}
