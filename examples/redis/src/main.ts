// An operator that talks to its database. Redis sends no events when it loses a setting, so the operator polls.
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import {
  CustomObjectsApi,
  KubeConfig,
  KubernetesObjectApi,
  PatchStrategy,
  setHeaderOptions,
} from "@kubernetes/client-node";
import { childrenOf, port, type Redis, redisKind } from "./redis.ts";

const config = new KubeConfig();
config.loadFromDefault();
const objects = KubernetesObjectApi.makeApiClient(config);
const customObjects = config.makeApiClient(CustomObjectsApi);

/** Sets the limit in the running server, through its Service. Tells whether the server took it. */
async function configure({ metadata: { name, namespace }, spec }: Redis): Promise<boolean> {
  const socket = connect({ host: `${name}.${namespace}.svc`, port, signal: AbortSignal.timeout(2000) });
  try {
    socket.write(`CONFIG SET maxmemory ${spec.maxMemoryMiB}mb\r\n`);
    return String(await once(socket, "data")).startsWith("+OK");
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

async function reconcile(redis: Redis): Promise<void> {
  const { name, namespace, generation, deletionTimestamp } = redis.metadata;
  if (deletionTimestamp) return;
  const phase = (await configure(redis)) ? "Serving" : "Starting";
  if (redis.status?.observedGeneration === generation && redis.status.phase === phase) return;
  for (const child of childrenOf(redis)) {
    await objects.patch(child, undefined, undefined, "redis-operator", true, PatchStrategy.ServerSideApply);
  }
  const body = { status: { observedGeneration: generation, phase } };
  await customObjects.patchNamespacedCustomObjectStatus(
    { group: "example.com", version: "v1", plural: "redises", namespace, name, body },
    setHeaderOptions("Content-Type", PatchStrategy.MergePatch),
  );
  console.log(`${namespace}/${name}: ${phase}`);
}

const report = (error: unknown) =>
  console.error(`will try again: ${String(error).replaceAll("\n", " ").slice(0, 300)}`);

console.log("watching Redises");
for (;;) {
  const list = await objects.list<Redis>(redisKind.apiVersion, redisKind.kind).catch(report);
  await Promise.all(list?.items.map((redis) => reconcile(redis).catch(report)) ?? []);
  await sleep(500);
}
