// Where a webhook is called: reading that from manifests, and pointing it at this machine.
import { getKey, getList, getPath, getString, isMap, type Json, type JsonMap } from "../../data/json.ts";
import { groupOf, kindOf } from "../../data/objects.ts";
import { loopback } from "../../local/ports.ts";

export interface Endpoint {
  port: number;
  /** The certificate of the authority, in PEM. */
  authority: string;
}

export function isAdmissionConfiguration(manifest: JsonMap): boolean {
  const group = groupOf(getString(manifest, "apiVersion") ?? "");
  return group === "admissionregistration.k8s.io" && kindOf(manifest).endsWith("WebhookConfiguration");
}

export const hooksOf = (configuration: JsonMap): JsonMap[] => getList(configuration, "webhooks").filter(isMap);

function urlOf(clientConfig: Json | undefined): URL | undefined {
  const url = getString(clientConfig, "url") ?? "";
  return URL.canParse(url) ? new URL(url) : undefined;
}

/** A URL on loopback was written for a local process. Any other belongs to somebody else's server. */
export function isServedBy(services: string[] | undefined, clientConfig: Json | undefined): boolean {
  const service = getString(clientConfig, "service", "name");
  if (services) return service !== undefined && services.includes(service);
  return service !== undefined || ["localhost", loopback, "[::1]"].includes(urlOf(clientConfig)?.hostname ?? "");
}

/** The null removes a Service when this is merged into a live object. */
export function localClientConfig({ port, authority }: Endpoint, path: string): JsonMap {
  return {
    service: null,
    url: `https://${loopback}:${port}/${path.replace(/^\//, "")}`,
    caBundle: Buffer.from(authority).toString("base64"),
  };
}

export function pathOf(clientConfig: Json | undefined): string {
  return getString(clientConfig, "service", "path") ?? urlOf(clientConfig)?.pathname ?? "/";
}

export function redirectHook(hook: JsonMap, endpoint: Endpoint): JsonMap {
  return { ...hook, clientConfig: localClientConfig(endpoint, pathOf(getKey(hook, "clientConfig"))) };
}

export function conversionClientOf(crd: JsonMap): Json | undefined {
  return getPath(crd, "spec", "conversion", "webhook", "clientConfig");
}

/** A CRD's `spec.conversion`. Without a webhook of its own, it gets the one that controller-runtime serves. */
export function localConversion(crd: JsonMap, endpoint: Endpoint): JsonMap {
  const own = conversionClientOf(crd);
  const versions = getPath(crd, "spec", "conversion", "webhook", "conversionReviewVersions");
  return {
    strategy: "Webhook",
    webhook: {
      conversionReviewVersions: versions ?? ["v1", "v1beta1"],
      clientConfig: localClientConfig(endpoint, own ? pathOf(own) : "/convert"),
    },
  };
}

/** The merge patch that gives a CRD this conversion in place of ours. Default: none. */
export function conversionRestoring(crd: JsonMap | undefined): JsonMap {
  const earlier = getPath(crd, "spec", "conversion", "webhook");
  const client = crd && conversionClientOf(crd);
  const conversion: JsonMap =
    isMap(earlier) && isMap(client)
      ? { strategy: "Webhook", webhook: { ...earlier, clientConfig: { url: null, caBundle: null, ...client } } }
      : { strategy: "None", webhook: null };
  return { spec: { conversion } };
}
