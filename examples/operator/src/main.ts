// The Website operator. Any change to a Website, or to a child of one, puts that Website in the queue.
import { createServer } from "node:http";
import type { KubernetesObject } from "@kubernetes/client-node";
import { planted } from "./bugs.ts";
import { websiteLabel } from "./children.ts";
import { watch } from "./cluster.ts";
import { createQueue } from "./queue.ts";
import { reconcile } from "./reconcile.ts";
import { websiteKind } from "./website.ts";

const enqueue = createQueue(reconcile);

async function onWebsite({ metadata }: KubernetesObject): Promise<void> {
  if (planted("crash") && metadata?.generation === 2) throw new TypeError("cannot compare with the previous spec");
  enqueue(`${metadata?.namespace}/${metadata?.name}`);
}

function onChild({ metadata }: KubernetesObject): void {
  const owner = metadata?.labels?.[websiteLabel];
  if (owner) enqueue(`${metadata.namespace}/${owner}`);
}

await Promise.all([
  watch(websiteKind.apiVersion, websiteKind.kind, onWebsite),
  watch("apps/v1", "Deployment", onChild),
  watch("v1", "Service", onChild),
]);
createServer((_request, response) => response.end("ok")).listen(Number(process.env.HEALTH_PORT ?? 8081), "127.0.0.1");
console.log("watching Websites");
