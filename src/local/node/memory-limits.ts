// Enforces memory limits by sampling, since the node has no cgroups. Without this, a container that a cluster would
// kill passes its test.
import { getList, getString, type JsonMap } from "../../data/json.ts";
import { Informer } from "../../kube/informer.ts";
import { approximate, parseQuantity } from "../../languages/jmespath/quantity.ts";
import { signalProcess } from "../../process/tree.ts";
import { type Api, core } from "../simulator/api.ts";
import { Events } from "../simulator/events.ts";
import { type ApiObject, typed } from "../simulator/objects.ts";
import type { NodeHandle } from "./handle.ts";
import { nodeName } from "./layout.ts";
import { ContainerProcesses, memoryAtMost, memoryOf, pidInNode } from "./processes.ts";

// The next sample is taken before the container that is nearest to its limit could reach it.
const [minPauseMs, maxPauseMs] = [20, 250];
const maxBytesPerMs = 2 * 2 ** 20;

/** A number of bytes that some containers, each as `POD_UID/CONTAINER`, may hold together. */
interface Limit {
  containers: string[];
  bytes: number;
  text: string;
  pod: ApiObject;
}

function limitsOf(pod: JsonMap): Limit[] {
  if (/^(Succeeded|Failed)$/.test(getString(pod, "status", "phase") ?? "")) return [];
  const containers = [...getList(pod, "spec", "initContainers"), ...getList(pod, "spec", "containers")];
  return [...containers.map((one) => ({ holder: one, members: [one] })), { holder: pod.spec, members: containers }]
    .map(({ holder, members }) => {
      const text = getString(holder, "resources", "limits", "memory") ?? "";
      const quantity = parseQuantity(text);
      const names = members.map((one) => `${getString(pod, "metadata", "uid")}/${getString(one, "name")}`);
      return { containers: names, bytes: quantity ? approximate(quantity) : 0, text, pod: typed(pod) };
    })
    .filter(({ bytes }) => bytes > 0);
}

/** Publishes what containerd's shim would on a cgroup's OOM event: a protobuf Any, holding the container's id. */
const reportOom = `for pid; do
  for file in $(grep -lx "$pid" /run/containerd/io.containerd.runtime.v2.task/k8s.io/*/init.pid); do
    printf '\\012\\031containerd.events.TaskOOM\\022\\102\\012\\100%s' "$(basename "\${file%/*}")" |
      containerd --address /run/containerd/containerd.sock publish --namespace k8s.io --topic /tasks/oom
  done
done`;

export function enforceMemoryLimits(api: Api, node: NodeHandle): void {
  const processes = new ContainerProcesses();
  const dying = new Set<string>();
  const { client, signal } = api;
  const onError = (error: unknown) => api.logError("memory limits", error);
  const events = new Events(api);
  const onDelete = ([limit]: Limit[]) => limit && events.forget(limit.pod);
  const pods = new Informer(client, core("Pod"), { keep: limitsOf, onDelete, onError, signal });

  async function kill(container: string, pids: number[]): Promise<void> {
    dying.add(container);
    // Stopped, it can neither grow nor end well before its reason is recorded.
    for (const pid of pids) signalProcess(pid, "SIGSTOP");
    await node.run(["sh", "-c", reportOom, "sh", ...pids.flatMap((pid) => pidInNode(pid) ?? [])]).catch(onError);
    for (const pid of processes.scan().get(container) ?? []) signalProcess(pid, "SIGKILL");
    dying.delete(container);
  }

  function sample(): void {
    const limits = pods.list().flat();
    const running = limits.length > 0 ? processes.scan() : undefined;
    const pidsOf = (container: string) => running?.get(container) ?? [];
    let pauseMs = maxPauseMs;
    for (const { containers, bytes, text, pod } of limits) {
      const pids = containers.flatMap(pidsOf);
      const room = bytes - memoryAtMost(pids);
      pauseMs = Math.min(pauseMs, room / maxBytesPerMs);
      if (room >= 0 || containers.some((one) => dying.has(one)) || memoryOf(pids) <= bytes) continue;
      const [largest = ""] = containers.toSorted((a, b) => memoryAtMost(pidsOf(b)) - memoryAtMost(pidsOf(a)));
      void kill(largest, pidsOf(largest));
      const message =
        `container ${largest.split("/")[1]} went over the memory limit of ${text}. This node has no cgroups, so a ` +
        "runtime that sizes itself by them, such as the JVM, does not see that limit";
      events.record(pod, nodeName, { type: "Warning", reason: "OOMKilling", message });
    }
    setTimeout(sample, Math.max(pauseMs, minPauseMs));
  }
  sample();
}
