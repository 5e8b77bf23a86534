import fc from "fast-check";
import { expect, test } from "vitest";
import { addressIn, formatAddress, rangeOf } from "../../../src/local/node/cidr.ts";
import { firstIdIn } from "../../../src/local/node/ids.ts";
import { policyRules } from "../../../src/local/node/policy-rules.ts";

const pod = (namespace, app, address, ports = []) => ({ namespace, labels: { app }, address, ports });
const pods = [
  pod("a", "db", "10.244.0.1", [{ name: "sql", protocol: "TCP", containerPort: 5432 }]),
  pod("a", "web", "10.244.0.2"),
  pod("b", "web", "10.244.0.3"),
];
const [db, web, otherWeb] = pods.map(({ address }) => address);
const app = (name) => ({ matchLabels: { app: name } });

/** Follows the rules as the kernel would, for a new connection. */
function allows(specs, from, to, port = 5432, protocol = "tcp") {
  const policies = specs.map((spec) => ({ metadata: { namespace: "a" }, spec }));
  const lines = policyRules({ policies, pods, labelsOf: (name) => ({ name }) }).split("\n");
  const within = (value, text, read = (address) => rangeOf(address)[0]) => {
    const [first, last = first] = text?.split(/[-:]/).map(read) ?? [-Infinity, Infinity];
    return first <= read(value) && read(value) <= last;
  };
  const matches = (line) => {
    const option = (name) => new RegExp(` ${name} (\\S+)`).exec(line)?.[1];
    const addresses =
      within(from, option("--src-range")) && within(to, option("--dst-range")) && within(to, option("-d"));
    return addresses && (option("-p") ?? protocol) === protocol && within(port, option("--dport"), Number);
  };
  const verdictOf = (chain) => lines.filter((line) => line.startsWith(`-A NETWORK-POLICY-${chain} `)).find(matches);
  return ["EGRESS", "INGRESS"].every((chain) => !verdictOf(chain)?.endsWith("DROP"));
}

const ingress = (...rules) => ({ podSelector: app("db"), policyTypes: ["Ingress"], ingress: rules });
const egress = (...rules) => ({ podSelector: app("web"), policyTypes: ["Egress"], egress: rules });

test.for([
  ["no policy", [], true, true],
  ["no rule", [ingress()], false, false],
  ["an empty rule", [ingress({})], true, true],
  ["pods of its own namespace", [ingress({ from: [{ podSelector: app("web") }] })], true, false],
  ["a namespace", [ingress({ from: [{ namespaceSelector: { matchLabels: { name: "b" } } }] })], false, true],
  ["pods of a namespace", [ingress({ from: [{ namespaceSelector: {}, podSelector: app("db") }] })], false, false],
  ["two policies", [ingress(), ingress({ from: [{ podSelector: {} }] })], true, false],
  ["a named port", [ingress({ ports: [{ protocol: "TCP", port: "sql" }] })], true, true],
  ["a name that the pod lacks", [ingress({ ports: [{ protocol: "TCP", port: "http" }] })], false, false],
  ["another protocol", [ingress({ ports: [{ protocol: "UDP", port: 5432 }] })], false, false],
  ["a range of ports", [ingress({ ports: [{ protocol: "TCP", port: 5000, endPort: 6000 }] })], true, true],
  ["an IPv6 block", [ingress({ from: [{ ipBlock: { cidr: "::/0" } }] })], false, false],
  ["egress to a named port", [egress({ ports: [{ protocol: "TCP", port: "sql" }] })], true, true],
  ["ingress that egress forbids", [ingress({}), egress()], false, true],
])("with %s, only the clients that it allows reach the database", ([, specs, first, second]) => {
  expect([allows(specs, web, db), allows(specs, otherWeb, db)]).toEqual([first, second]);
});

test("a block allows exactly the addresses that are in it and in no exception", () => {
  const block = fc.tuple(fc.nat(255), fc.integer({ min: 24, max: 32 }));
  const text = ([last, bits]) => `192.0.2.${last}/${bits}`;
  const holds =
    (address) =>
    ([last, bits]) =>
      address >> (32 - bits) === last >> (32 - bits);
  const property = fc.property(block, fc.array(block, { maxLength: 3 }), fc.nat(255), (cidr, except, address) => {
    const spec = egress({ to: [{ ipBlock: { cidr: text(cidr), except: except.map(text) } }] });
    expect(allows([spec], web, `192.0.2.${address}`)).toBe(holds(address)(cidr) && !except.some(holds(address)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("addresses are counted from the start of their block", () => {
  expect([addressIn("10.96.3.4/16", 10), formatAddress(rangeOf("0.0.0.0/0")[1])]).toEqual([
    "10.96.0.10",
    "255.255.255.255",
  ]);
});

test("subordinate ids are the first range of the user's that is large enough", () => {
  const text = "# ids\r\nann:100000:1000\r\nbob:200000:65536\r\n1000:300000:65536\r\n";
  expect([firstIdIn(text, ["ann", "1000"]), firstIdIn(text, ["ann"])]).toEqual([300_000, undefined]);
});
