// What a run needs of the local cluster's real node.
import { getString } from "../data/json.ts";
import { localNodeFolder } from "../data/local-node.ts";
import { retry } from "../kube/retry.ts";
import { NodeHandle } from "../local/node/handle.ts";
import { nodeName } from "../local/node/layout.ts";
import { loopback } from "../local/ports.ts";
import type { Connected } from "./connect.ts";
import { inPhase } from "./phase.ts";
import type { Session } from "./session.ts";

const readMs = 30_000;

/** A kubeconfig may be that of a kept cluster, so the cluster itself is asked. */
export async function realNodeOf(cluster: Connected, signal: AbortSignal): Promise<NodeHandle | undefined> {
  if (cluster.local) return cluster.local.node;
  const server = URL.parse(cluster.access.server);
  if (server?.hostname !== loopback) return undefined;
  const query = { apiVersion: "v1", kind: "Node", name: nodeName };
  const object = await retry(readMs, signal, (bounded) => cluster.clusters.own.client.peek(query, bounded));
  const folder = getString(object, "metadata", "annotations", localNodeFolder);
  const node = folder === undefined ? undefined : NodeHandle.find(folder);
  return node?.record.port === Number(server.port) ? node : undefined;
}

/** After the controllers' build, which may write an archive, and again for each run of --watch. */
export async function loadImages(session: Session, node: NodeHandle): Promise<void> {
  const { cluster } = session.config;
  const images = (cluster.type === "local" && cluster.images) || [];
  if (images.length === 0) return;
  const { loadImages: load } = await import("../local/node/images/load.ts");
  const { signal, ui } = session;
  await inPhase(session, "loading the images", () => load(images, node, { signal, onProgress: ui.tell }));
}
