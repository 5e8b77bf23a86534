// A small operator of the ConfigMaps that are labelled `operator=NAME`. As a program, it is given that name.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const operatorAgent = "stage-operator";
const beatMs = 250;

/** `access` is options for `https.request`. */
export async function open(access, method, path, body) {
  const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
  const headers = { ...access.headers, "content-type": type };
  const sent = request({ ...access, method, path, headers }).on("error", () => {});
  return (await once(sent.end(body && JSON.stringify(body)), "response"))[0];
}

export async function send(access, method, path, body) {
  const reply = await open(access, method, path, body);
  const value = await json(reply);
  if (reply.statusCode >= 300) throw new Error(`${method} ${path}: ${value.message}`);
  return value;
}

/** Echoes `wanted` as `seen`, keeps the ConfigMap named by `child` in being, and lets go of what is deleted. */
async function reconcile(access, { metadata, data = {} }, all) {
  const { name, namespace, labels, uid } = metadata;
  const configMaps = `/api/v1/namespaces/${namespace}/configmaps`;
  const patch = (change) => send(access, "PATCH", `${configMaps}/${name}`, change);
  if (metadata.deletionTimestamp) return patch({ metadata: { finalizers: null } });
  if (data.child && !all.some((one) => one.metadata.name === data.child && one.metadata.namespace === namespace)) {
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name, uid }];
    await send(access, "POST", configMaps, { metadata: { name: data.child, labels, ownerReferences } });
  }
  return data.wanted !== data.seen && patch({ data: { seen: data.wanted } });
}

const listPath = (name) => `/api/v1/configmaps?labelSelector=operator=${name}&resourceVersion=0`;

export async function operate(access, name, isOver) {
  for (; !isOver(); await sleep(beatMs)) {
    const { items } = await send(access, "GET", listPath(name)).catch(() => ({ items: [] }));
    await Promise.allSettled(items.map((object) => reconcile(access, object, items)));
  }
}

if (process.argv[1] === import.meta.filename) {
  const { clusters, users } = JSON.parse(readFileSync(process.env.KUBECONFIG, "utf8"));
  const { server, "certificate-authority-data": authority } = clusters[0].cluster;
  const { hostname, port } = new URL(server);
  const headers = { authorization: `Bearer ${users[0].user.token}`, "user-agent": operatorAgent };
  const access = { hostname, port, headers, ca: atob(authority), agent: new Agent({ keepAlive: true }) };
  void operate(access, process.argv[2], () => false);
  // It needs no watch, but an operator has one, and so the faults of watches reach seatrial's proxy too.
  for (; ; await sleep(beatMs)) {
    await open(access, "GET", `${listPath(process.argv[2])}&watch=true`)
      .then((events) => events.toArray())
      .catch(() => {});
  }
}
