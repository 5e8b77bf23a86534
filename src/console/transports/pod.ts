// A command in a pod's container, or the container's own process. The pod is waited for.

import { getList, getPath, getString, type Json, type JsonMap } from "../../data/json.ts";
import { formatQuery, isTerminating, nameOf, type Query } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus, isOutage } from "../../kube/errors.ts";
import { openStream } from "../../kube/exec.ts";
import { listAndWatch } from "../../kube/reflector.ts";
import { applyEvent } from "../../kube/watch.ts";
import type { PodTarget } from "../../plan/dialogue.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import { TimeoutError, withTimeout } from "../../util/time.ts";
import { type DialogueEnvironment, PermanentError, type Transport, terminal } from "./transport.ts";

export function podTransport(
  target: PodTarget,
  cluster: Awaited<ReturnType<DialogueEnvironment["cluster"]>>,
): Transport {
  const { name, labels, namespace = cluster.namespace, command } = target;
  const query = { apiVersion: "v1", kind: "Pod", name, labels, namespace };
  return {
    description: `${command ? "exec in" : "attach to"} ${formatQuery(query)}`,
    kind: command ? "program" : "serial",
    async open(listener, signal) {
      const pod = await awaitRunning(cluster.client, query, target.container, signal);
      const spec = containerOf(pod, target.container);
      const container = getString(spec, "name") ?? "";
      if (!command && getPath(spec, "stdin") !== true) {
        throw new PermanentError(`the container ${container} takes no input; attaching needs stdin: true in its spec`);
      }
      const tty = command !== undefined || getPath(spec, "tty") === true;
      const request = { namespace, pod: nameOf(pod), container, command, terminal: tty ? terminal : undefined };
      const stream = await openStream(cluster.client.connection, request, listener, signal).catch((error) => {
        throw hasStatus(error, 401, 403) ? new PermanentError(error.message) : error;
      });
      return { ...stream, ending: tty ? "\r" : "\n" };
    },
  };
}

/** Chooses as kubectl does. */
function containerOf(pod: JsonMap, wanted: string | undefined): Json {
  const all = ["containers", "initContainers", "ephemeralContainers"].flatMap((list) => getList(pod, "spec", list));
  const names = all.map((container) => getString(container, "name") ?? "");
  const name = wanted ?? getString(pod, "metadata", "annotations", "kubectl.kubernetes.io/default-container");
  if (wanted !== undefined && !names.includes(wanted)) {
    const hint = didYouMean(wanted, names) || `; it has ${names.join(", ")}`;
    throw new PermanentError(`the pod ${nameOf(pod)} has no container "${wanted}"${hint}`);
  }
  return all[names.indexOf(name ?? "")] ?? all[0] ?? null;
}

function obstacleIn(pod: JsonMap, wanted: string | undefined): string | undefined {
  if (isTerminating(pod)) return `${nameOf(pod)} is being deleted`;
  const name = getString(containerOf(pod, wanted), "name");
  const status = ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"]
    .flatMap((list) => getList(pod, "status", list))
    .find((one) => getString(one, "name") === name);
  if (getPath(status ?? null, "state", "running")) return undefined;
  const reasons = ["waiting", "terminated"].map((state) => getString(status ?? null, "state", state, "reason"));
  return `${nameOf(pod)} is ${reasons.find(Boolean) ?? getString(pod, "status", "phase")}`;
}

/** Of several running pods, the first by name. */
async function awaitRunning(client: Client, query: Query, container: string | undefined, parent: AbortSignal) {
  let obstacle = "the API server does not answer";
  try {
    return await withTimeout(Infinity, parent, (signal) => {
      return new Promise<JsonMap>((resolve, reject) => {
        let pods: JsonMap[] = [];
        const consider = (objects: JsonMap[]) => {
          pods = objects.toSorted((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
          const running = pods.find((pod) => obstacleIn(pod, container) === undefined);
          if (running) resolve(running);
          else obstacle = pods[0] ? `${obstacleIn(pods[0], container)}` : "there is no such pod";
        };
        void listAndWatch(client, query, {
          isUrgent: true,
          signal,
          onList: ({ objects }) => consider(objects),
          onEvent: (event) => consider(applyEvent(pods, event)),
          onError(error, listFailures) {
            if (error instanceof PermanentError) reject(error);
            else if (listFailures > 0 && isOutage(error)) obstacle = messageOf(error);
            else if (listFailures > 0) reject(new PermanentError(messageOf(error)));
          },
        }).then(() => reject(signal.reason));
      });
    });
  } catch (error) {
    throw error instanceof TimeoutError ? new UserError(`no pod was running in time: ${obstacle}`) : error;
  }
}
