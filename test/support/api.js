// A cluster as a test sees it, through none of the requests that are under test.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:https";
import { json } from "node:stream/consumers";
import { inject, vi } from "vitest";
import { loadAccess } from "../../src/kube/connection/kubeconfig.ts";

/** A name that no other test or run has on a shared cluster. */
export const unique = (prefix) => `${prefix}-${randomBytes(4).toString("hex")}`;

export const eventually = (check) => vi.waitFor(check, { timeout: 90_000, interval: 25 });

/** Options for `https.request` that reach a shared cluster, "bare" or "full", as its administrator. */
export function adminOptions(name) {
  const { cluster, user } = loadAccess({ kubeconfig: inject(`${name}Kubeconfig`) });
  const { hostname, port } = new URL(cluster.server);
  return {
    hostname,
    port,
    ca: Buffer.from(cluster["certificate-authority-data"], "base64"),
    cert: Buffer.from(user["client-certificate-data"], "base64"),
    key: Buffer.from(user["client-key-data"], "base64"),
  };
}

export const namespacePath = (name) => `/api/v1/namespaces/${name}`;
export const configMapPath = (namespace, name = "") => `${namespacePath(namespace)}/configmaps/${name}`;

export function apiOf(name) {
  async function send(method, path, body) {
    const headers = { "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json" };
    const sent = request({ ...adminOptions(name), method, path, headers }).end(body && JSON.stringify(body));
    const [reply] = await once(sent, "response");
    const value = await json(reply);
    if (reply.statusCode === 404 && method === "GET") return undefined;
    if (reply.statusCode >= 300) throw new Error(`${method} ${path}: ${value.message}`);
    return value;
  }
  return {
    /** Gives nothing if there is no such object. */
    get: (path) => send("GET", path),
    create: (path, object) => send("POST", path, object),
    patch: (path, patch) => send("PATCH", path, patch),
    replace: (path, object) => send("PUT", path, object),
    delete: (path) => send("DELETE", path),
    /** Makes a new namespace that holds these ConfigMaps, and gives its name. */
    async namespace(...configMaps) {
      const namespace = unique("test");
      await send("POST", namespacePath(""), { metadata: { name: namespace } });
      for (const object of configMaps) await send("POST", configMapPath(namespace), object);
      return namespace;
    },
  };
}
