// The Website operator. Any change to a Website, or to a child of one, puts that Website in the queue.
import { createServer } from "node:http";
import type { KubernetesObject } from "@kubernetes/client-node";
import { planted } from "./bugs.ts";
import { websiteLabel } from "./children.ts";
import { watch } from "./cluster.ts";
import { createQueue } from "./queue.ts";
import { reconcile } from "./reconcile.ts";
import { serveWebhook } from "./webhook.ts";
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
const { HEALTH_PORT = 8081, POD_IP = "127.0.0.1", WEBHOOK_CERT_DIR, WEBHOOK_PORT = 9443 } = process.env;
if (WEBHOOK_CERT_DIR) await serveWebhook(WEBHOOK_CERT_DIR, Number(WEBHOOK_PORT), POD_IP);
createServer((_request, response) => response.end("ok")).listen(Number(HEALTH_PORT), POD_IP);
console.log("watching Websites");
