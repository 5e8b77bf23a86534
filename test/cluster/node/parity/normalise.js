// Removes from a pod's status and Events what two real nodes would not share either.

const texts = [
  [/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, "UID"],
  [/kube-api-access-\w+/g, "kube-api-access"],
  [/back-off \w+ restarting/, "back-off TIME restarting"],
  [/(used|capacity): \d+/g, "$1: N"],
  [/(Failed to pull image ".*?": |: ErrImagePull: |probe failed: ).*/s, "$1CAUSE"],
  [/(Successfully pulled image ".*?" in ).*/, "$1TIME"],
];

const text = (value) => texts.reduce((result, [pattern, stand]) => result.replace(pattern, stand), value);

/** With `loops`, it does not matter how often a container has restarted so far. */
export function normalStatus(status, { loops }) {
  const isOver = ["Succeeded", "Failed"].includes(status.phase);
  const address = (ip) => (ip === status.hostIP ? "the node's" : "its own");
  const replace = function (key, value) {
    // The runtime decides whether there is a `user`, and a kubelet may or may not still know an ended pod's address.
    if (key === "user" || (isOver && key.startsWith("podIP"))) return undefined;
    // The real kubelet has resizing turned off, and so reports neither.
    if (key === "resources" || key === "allocatedResources") return undefined;
    if (/(Time|At|ID)$/.test(key)) return value ? "set" : value;
    if (/^(ip|podIP|hostIP)$/.test(key)) return address(value);
    if (key === "restartCount" && loops) return Math.min(value, 1);
    if (key === "message" && this.reason === "ErrImagePull") return "CAUSE";
    return typeof value === "string" ? text(value) : value;
  };
  return JSON.parse(JSON.stringify(status, replace));
}

// On a busy machine a kubelet's caches and the API server's lag, and calls to the runtime time out. It gets over that.
const passing =
  /volume "kube-api-access-|timed out waiting|deadline exceeded|not registered|no relationship found|rpc error.*exec/;
const beforeStart = ["FailedMount", "FailedCreatePodSandBox", "SandboxChanged"];

/** The kubelet's Events as a sorted set of lines. Their counts depend on how often it looks. */
export function normalEvents(events) {
  const gotSandbox = events.some(({ involvedObject }) => involvedObject.fieldPath);
  const lines = events
    .filter(({ source, message }) => source?.component === "kubelet" && !passing.test(message))
    .filter(({ reason }) => !(gotSandbox && beforeStart.includes(reason)))
    .map(
      ({ type, reason, involvedObject, message }) =>
        `${involvedObject.fieldPath ?? "pod"} ${type} ${reason}: ${text(message)}`,
    );
  return [...new Set(lines)].sort();
}
