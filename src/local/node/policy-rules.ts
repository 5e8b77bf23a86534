// NetworkPolicies as rules for iptables-restore.
import { isIPv4 } from "node:net";
import { type LabelSelector, selects } from "../../data/selector.ts";
import { formatAddress, type Range, rangeOf } from "./cidr.ts";

type Labels = Record<string, string>;

export interface PolicyPod {
  namespace: string;
  labels: Labels;
  address: string;
  ports: { name?: string; protocol: string; containerPort: number }[];
}

interface Peer {
  podSelector?: LabelSelector;
  namespaceSelector?: LabelSelector;
  ipBlock?: { cidr: string; except?: string[] };
}

interface Rule {
  from?: Peer[];
  to?: Peer[];
  ports?: { protocol: string; port?: number | string; endPort?: number }[];
}

export interface Policy {
  metadata: { namespace?: string };
  spec: { podSelector: LabelSelector; policyTypes: string[]; ingress?: Rule[]; egress?: Rule[] };
}

export interface PolicyWorld {
  policies: Policy[];
  /** Those with an address of their own. */
  pods: PolicyPod[];
  labelsOf(namespace: string): Labels;
}

/**
 * What the node routes passes this chain, so its own connections, such as probes, are always allowed. It is in the
 * mangle table, which comes before kube-proxy's rules that accept.
 */
export const policyChain = "NETWORK-POLICY";

const directions = [
  { type: "Egress", rules: "egress", peers: "to", own: "src", other: "dst" },
  { type: "Ingress", rules: "ingress", peers: "from", own: "dst", other: "src" },
] as const;

function rangesOf({ podSelector, namespaceSelector, ipBlock }: Peer, home: string, world: PolicyWorld): Range[] {
  if (ipBlock) {
    let ranges = isIPv4(ipBlock.cidr.split("/")[0] ?? "") ? [rangeOf(ipBlock.cidr)] : [];
    for (const [from, to] of ranges.length > 0 ? (ipBlock.except ?? []).map(rangeOf) : []) {
      const around = ([first, last]: Range): Range[] => [
        [first, Math.min(last, from - 1)],
        [Math.max(first, to + 1), last],
      ];
      ranges = ranges.flatMap(around).filter(([first, last]) => first <= last);
    }
    return ranges;
  }
  const isIn = (name: string) => (namespaceSelector ? selects(namespaceSelector, world.labelsOf(name)) : name === home);
  return world.pods
    .filter(({ namespace, labels }) => isIn(namespace) && selects(podSelector ?? {}, labels))
    .map(({ address }) => rangeOf(address));
}

/** A named port has the number that the receiving pod gives it. */
function portMatches({ ports = [] }: Rule, receivers: PolicyPod[]): string[] {
  if (ports.length === 0) return [""];
  return ports.flatMap(({ protocol, port, endPort = port }) => {
    const match = ` -p ${protocol.toLowerCase()}`;
    if (typeof port !== "string") return port === undefined ? match : `${match} --dport ${port}:${endPort}`;
    return receivers.flatMap(({ address, ports: own }) =>
      own
        .filter((one) => one.name === port && one.protocol === protocol)
        .map(({ containerPort }) => ` -d ${address}${match} --dport ${containerPort}`),
    );
  });
}

export function policyRules(world: PolicyWorld): string {
  const chains = [policyChain];
  const rules = [`-A ${policyChain} -m conntrack --ctstate ESTABLISHED,RELATED -j RETURN`];
  for (const direction of directions) {
    const chain = `${policyChain}-${direction.type.toUpperCase()}`;
    chains.push(chain);
    rules.push(`-A ${policyChain} -j ${chain}`);
    const among = (side: string, [first, last]: Range) =>
      ` --${side}-range ${formatAddress(first)}-${formatAddress(last)}`;
    const isolated = new Set<string>();
    for (const { metadata, spec } of world.policies.filter((one) => one.spec.policyTypes.includes(direction.type))) {
      const home = metadata.namespace ?? "";
      for (const pod of world.pods.filter((one) => one.namespace === home && selects(spec.podSelector, one.labels))) {
        const own = `-A ${chain} -m iprange${among(direction.own, rangeOf(pod.address))}`;
        isolated.add(own);
        for (const rule of spec[direction.rules] ?? []) {
          const peers = rule[direction.peers]?.length ? rule[direction.peers] : [{ ipBlock: { cidr: "0.0.0.0/0" } }];
          const ports = portMatches(rule, direction.own === "dst" ? [pod] : world.pods);
          for (const range of peers?.flatMap((peer) => rangesOf(peer, home, world)) ?? [])
            for (const port of ports) rules.push(`${own}${among(direction.other, range)}${port} -j RETURN`);
        }
      }
    }
    for (const own of isolated) rules.push(`${own} -j DROP`);
  }
  return ["*mangle", ...chains.map((chain) => `:${chain} -`), ...rules, "COMMIT", ""].join("\n");
}
