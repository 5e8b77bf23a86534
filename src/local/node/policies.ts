// Enforces NetworkPolicies, as kind does. Without this, a policy that cuts an operator off passes its test.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { getList, getString, type JsonMap } from "../../data/json.ts";
import { labelsOf } from "../../data/objects.ts";
import { Informer } from "../../kube/informer.ts";
import { start } from "../../process/child.ts";
import { type Api, core } from "../simulator/api.ts";
import type { ApiObject } from "../simulator/objects.ts";
import type { NodeHandle } from "./handle.ts";
import { type Policy, type PolicyPod, policyChain, policyRules } from "./policy-rules.ts";

const announced = "/run/pod-addresses";
const admitted = "/run/admitted";

/**
 * A CNI plugin around ptp. A pod's status has its address only after its containers have started, so this announces
 * the address, and holds the pod back until the rules know it.
 */
export const podNetworkPlugin = `#!/bin/sh
[ "$CNI_COMMAND" = ADD ] || exec ptp
result=$(ptp) || { echo "$result"; exit 1; }
uid=$(echo "$CNI_ARGS" | sed 's/.*K8S_POD_UID=//; s/;.*//')
address=$(echo "$result" | grep -o '"address": *"[0-9.]*' | grep -o '[0-9.]*$')
echo "$uid $address" >> ${announced}
for _ in $(seq 3000); do
  [ -e "${admitted}/$address" ] && rm "${admitted}/$address" && echo "$result" && exit
  sleep 0.02
done
echo '{"code": 11, "msg": "the node did not apply the NetworkPolicies"}'
exit 1
`;

const describePod = (pod: JsonMap) => ({
  uid: getString(pod, "metadata", "uid") ?? "",
  // That of a static pod, which its mirror does not share.
  ownUid: getString(pod, "metadata", "annotations", "kubernetes.io/config.mirror"),
  namespace: getString(pod, "metadata", "namespace") ?? "",
  labels: labelsOf(pod) ?? {},
  ports: ["initContainers", "containers"].flatMap((list) =>
    getList(pod, "spec", list).flatMap((one) => getList(one, "ports")),
  ) as unknown as PolicyPod["ports"],
});

export async function enforcePolicies(api: Api, node: NodeHandle): Promise<void> {
  const addresses = new Map<string, string>();
  const waiting = new Set<string>();
  const file = join(node.folder, "policies.rules");
  let applied = "";

  const queue = api.queue("NetworkPolicy", async (_name, _namespace, signal) => {
    const known = pods.list().flatMap((pod) => {
      const uid = pod.ownUid ?? pod.uid;
      const address = addresses.get(uid);
      return address ? { ...pod, uid, address } : [];
    });
    const rules = policyRules({
      policies: policies.list(),
      pods: known,
      labelsOf: (name) => namespaces.get(name)?.metadata.labels ?? {},
    });
    const ready = known.filter(({ address }) => waiting.has(address)).map(({ address }) => address);
    if (rules !== applied) {
      writeFileSync(file, rules);
      await node.run(["iptables-restore", "--wait", "--noflush"], { stdinFile: file, signal });
      applied = rules;
    }
    if (ready.length > 0) await node.run(["touch", ...ready.map((address) => `${admitted}/${address}`)], { signal });
    for (const address of ready) waiting.delete(address);
    return undefined;
  });
  const onChange = () => queue.add({ name: "all" });
  const changes = { onChange, onDelete: onChange };

  const setUp = `mkdir ${admitted} && touch ${announced} && iptables -t mangle -N ${policyChain} &&
    iptables -t mangle -A FORWARD -j ${policyChain}`;
  await node.run(["sh", "-c", setUp]);
  const query = { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy" };
  const policies = api.inform<ApiObject & Policy>(query, changes);
  const namespaces = api.inform(core("Namespace"), changes);
  const pods: Informer<ReturnType<typeof describePod>> = new Informer(api.client, core("Pod"), {
    keep: describePod,
    onChange,
    onDelete({ uid, ownUid = uid }) {
      addresses.delete(ownUid);
      onChange();
    },
    onError: (error) => api.logError("watching Pod", error),
    signal: api.signal,
  });
  let rest = "";
  await start(...node.inNode("tail", ["-n", "+1", "-f", announced]), {
    onOutput(text) {
      const lines = (rest + text).split("\n");
      rest = lines.pop() ?? "";
      for (const [, uid = "", address = ""] of lines.map((line) => /^(\S+) ([\d.]+)$/.exec(line) ?? [])) {
        addresses.set(uid, address);
        waiting.add(address);
      }
      onChange();
    },
  });
}
