// Admission and resizing, in the cases that would disturb a shared node. test/cluster/local/parity has the others.
import { expect, test } from "vitest";
import { Allocations } from "../../../src/local/simulator/pods/allocations.ts";
import { requestsOf } from "../../../src/local/simulator/pods/resources.ts";

const asking = (cpu, more) => ({ name: "app", resources: { requests: { cpu } }, ...more });
const podOf = (name, cpu, spec, status) => ({
  metadata: { name, uid: name },
  spec: { nodeName: "n", containers: [asking(cpu)], ...spec },
  status: { qosClass: "Burstable", ...status },
});
const nodeOf = (spec) => ({
  metadata: { name: "n", labels: { cores: "8" } },
  spec,
  status: { allocatable: { cpu: "1", pods: "3" } },
});
const node = nodeOf();

function bench() {
  const woken = [];
  const allocations = new Allocations((pod) => woken.push(pod.metadata.name));
  return { woken, allocations, admit: (pod, on = node) => allocations.admit(pod, on)?.reason };
}

test("a pod needs the most that runs at once, and its overhead", () => {
  const sidecar = asking("101m", { restartPolicy: "Always" });
  const cpu = (spec) => requestsOf(podOf("p", "200m", spec)).get("cpu");
  expect(cpu({ initContainers: [asking("300m"), sidecar] })).toBe(301);
  expect(cpu({ initContainers: [sidecar, asking("300m")] })).toBe(401);
  expect(cpu({ resources: { requests: { cpu: "2" } }, overhead: { cpu: "5m" } })).toBe(2005);
});

test("a node fills up, and has room again when a pod ends", () => {
  const { allocations, admit } = bench();
  const reasons = ["600m", "401m", "400m", "0", "0"].map((cpu, i) => admit(podOf(`p${i}`, cpu)));
  expect(reasons).toEqual([undefined, "OutOfcpu", undefined, undefined, "OutOfpods"]);
  allocations.release(podOf("p0"));
  expect(admit(podOf("late", "600m"))).toBeUndefined();
});

const affinity = (...nodeSelectorTerms) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});
const cores = (operator) => ({ matchExpressions: [{ key: "cores", operator, values: ["4"] }] });
const named = (name) => ({ matchFields: [{ key: "metadata.name", operator: "In", values: [name] }] });
const sysctl = (name, more) => ({ securityContext: { sysctls: [{ name }] }, ...more });
const port = (more) => ({ containers: [{ name: "app", ports: [{ hostPort: 80, protocol: "TCP", ...more }] }] });

test.each([
  [affinity(cores("Lt"), cores("Gt")), affinity(cores("Lt"), {}), "NodeAffinity"],
  [affinity(named("n")), affinity({ ...named("other"), ...cores("Gt") }), "NodeAffinity"],
  [sysctl("net/ipv4/tcp_rmem"), sysctl("net.ipv4.tcp_rmem", { hostNetwork: true }), "SysctlForbidden"],
  [port({ protocol: "UDP" }), port(), "NodePorts"],
  [port({ hostIP: "10.0.0.2" }), port({ hostIP: "10.0.0.1" }), "NodePorts"],
])("%j is admitted, and %j is not", (good, bad, reason) => {
  const { admit } = bench();
  admit(podOf("holder", "0", port({ hostIP: "10.0.0.1" })));
  expect([admit(podOf("bad", "0", bad)), admit(podOf("good", "0", good))]).toEqual([reason, undefined]);
});

test("only a NoExecute taint has to be tolerated", () => {
  const admit = (effect, toleration) =>
    bench().admit(
      podOf("p", "0", { tolerations: [toleration] }),
      nodeOf({ taints: [{ key: "a", value: "1", effect }] }),
    );
  expect(admit("NoSchedule", { key: "b" })).toBeUndefined();
  expect(admit("NoExecute", { key: "a", value: "1" })).toBeUndefined();
  expect(admit("NoExecute", { operator: "Exists" })).toBeUndefined();
  expect(admit("NoExecute", { key: "a", value: "2" })).toBe("TaintToleration");
  expect(admit("NoExecute", { operator: "Exists", effect: "NoSchedule" })).toBe("TaintToleration");
});

test("a critical pod ends the least that it must, and none if that would not help", () => {
  const { woken, admit } = bench();
  const critical = { priority: 2_000_000_000 };
  admit(podOf("guaranteed", "300m", {}, { qosClass: "Guaranteed" }));
  admit(podOf("large", "400m"));
  admit(podOf("small", "300m"));
  expect([admit(podOf("huge", "2", critical)), woken]).toEqual(["UnexpectedAdmissionError", []]);
  expect([admit(podOf("vital", "250m", critical)), woken]).toEqual([undefined, ["small"]]);
});

test("a deferred resize keeps the old resources, also over a restart, until a neighbour makes room", () => {
  const { woken, allocations, admit } = bench();
  admit(podOf("neighbour", "500m"));
  const grown = podOf("p", "600m", {}, { containerStatuses: [asking("100m")] });
  allocations.restore(grown);
  const update = () => {
    const { pod, pendingResize } = allocations.update(grown, node);
    return [pod.spec.containers[0].resources.requests.cpu, pendingResize?.reason];
  };
  expect(update()).toEqual(["100m", "Deferred"]);
  allocations.release(podOf("neighbour"));
  expect([woken, update()]).toEqual([["p"], ["600m", undefined]]);
  expect(admit(podOf("late", "500m"))).toBe("OutOfcpu");
});
