// Turns a seed into rules for the proxy. Whether a request is spoilt depends on the seed, on what it asks and on how
// often that was asked before, and not on its place among the others, so a schedule can be run again.
import { createHash } from "node:crypto";
import { answer, faults } from "./proxy.js";

// Faults must pass, or a failure would be the right verdict.
const maxInARow = 3;

const random = (...words) => createHash("md5").update(words.join(" ")).digest().readUInt32BE() / 2 ** 32;
const oneOf = (choices, roll) => choices[Math.floor(roll * choices.length)];

const isWatch = (request) => request.isWatch;
const isWrite = ({ method }) => method !== "GET";
const any = () => true;

const serverErrors = [
  faults.refuse(500),
  faults.refuse(500, {}, "etcdserver: leader changed"),
  answer(502, "<html>Bad Gateway</html>", { "content-type": "text/html" }),
  faults.refuse(503),
  faults.refuse(503, { "retry-after": "1" }),
  faults.refuse(504),
];

const lostReplies = [
  faults.loseReply,
  // Late enough for an operator to have answered the write.
  faults.afterLanding(faults.reset, 900),
  faults.afterLanding(faults.refuse(500, {}, "etcdserver: request timed out"), 900),
  faults.afterLanding(faults.refuse(504, { "retry-after": "1" })),
];

function writeOf({ method, path, body }) {
  if (/\/namespaces(\/[^/]+)?$/.test(path)) return "namespace";
  if (method === "POST") return body.includes('"generateName"') ? "generateName create" : "create";
  return method === "DELETE" ? "delete" : "patch";
}

/** What may befall a single request: which ones, the largest share of them, and how. */
const spoilers = {
  "dropped watch": [isWatch, 0.8, [faults.dropWatch, faults.endWatch, faults.cutWatch(150)]],
  "stalled watch": [isWatch, 0.4, [faults.stallWatch]],
  "410 Gone": [isWatch, 0.8, [faults.expireWatch, faults.refuse(410)]],
  "delayed events": [isWatch, 1, [faults.delayEvents(300), faults.delayEvents(2500)]],
  429: [any, 0.25, [faults.refuse(429, { "retry-after": "1" }), faults.refuse(429, { "retry-after": "0" })]],
  "5xx": [any, 0.35, serverErrors],
  "reset request": [any, 0.3, [faults.reset]],
  "lost reply": [isWrite, 0.8, lostReplies],
};

const brokenVersion = { group: "broken.metrics.example.com", version: "v1" };

function withBrokenGroup(list) {
  const { group: name, version } = brokenVersion;
  const offered = { groupVersion: `${name}/${version}`, version };
  return list.kind === "APIGroupList"
    ? { ...list, groups: [...list.groups, { name, versions: [offered], preferredVersion: offered }] }
    : { ...list, items: [...list.items, { metadata: { name }, versions: [{ version, freshness: "Stale" }] }] };
}

/** What lasts a while, or the whole run. Each gives a rule. */
const conditions = {
  outage(roll) {
    let [left, until] = [Math.floor(10 + 60 * roll("start")), 0];
    const fault = oneOf([faults.reset, faults.refuse(503)], roll("how"));
    return ({ at }) => {
      if (left-- === 0) until = at + 500 + 2500 * roll("length");
      return at < until ? fault : undefined;
    };
  },
  "broken aggregated API":
    () =>
    ({ path }) => {
      if (path === "/apis") return faults.rewrite(withBrokenGroup);
      return path.startsWith(`/apis/${brokenVersion.group}`) ? faults.refuse(503) : undefined;
    },
  /** A token lasts for a number of requests, so that a slow machine cannot outlive one before using it. */
  "expired token"(roll) {
    const uses = new Map();
    return ({ headers: { authorization } }) => {
      uses.set(authorization, (uses.get(authorization) ?? 0) + 1);
      return uses.get(authorization) > 60 + 40 * roll("life") ? faults.refuse(401) : undefined;
    };
  },
};

const faultKinds = [...Object.keys(spoilers), ...Object.keys(conditions)];

/**
 * Gives `{ kinds, rules, injected }`, the last of which counts faults by name as they are given. `steady` takes out of
 * a text the names that differ from run to run.
 */
export function scheduleOf(seed, steady, kinds = kindsOf(seed)) {
  const injected = {};
  const counted = (name, fault) => {
    if (fault) injected[name] = (injected[name] ?? 0) + 1;
    return fault;
  };
  const lasting = kinds
    .filter((kind) => kind in conditions)
    .map((kind) => {
      const rule = conditions[kind]((what) => random(seed, kind, what));
      return (request) => counted(kind, rule(request));
    });
  const asked = new Map();
  const passing = (request) => {
    const { method, path, query } = request;
    const name = method === "POST" ? JSON.parse(request.body).metadata?.name : query.get("fieldSelector");
    const exact = [method, path, name, request.isWatch].join(" ");
    const { times = 0, inARow = 0 } = asked.get(exact) ?? {};
    const roll = (...words) => random(seed, steady(exact), times, ...words);
    const kind = kinds.find((one) => {
      const [applies, share] = spoilers[one] ?? [];
      return inARow < maxInARow && applies?.(request) && roll(one) < share * (0.4 + 0.6 * random(seed, one, "rate"));
    });
    asked.set(exact, { times: times + 1, inARow: kind ? inARow + 1 : 0 });
    if (!kind) return undefined;
    const fault = oneOf(spoilers[kind][2], roll("how"));
    if (kind !== "lost reply") return counted(kind, fault);
    // Only the reply to a write that succeeded counts.
    return (exchange) =>
      fault(exchange).then(() => request.landed.status < 300 && counted(`${kind}: ${writeOf(request)}`, fault));
  };
  // Discovery goes through the passing faults first, or a broken aggregated API would shield it from them.
  return { kinds, rules: [passing, ...lasting], injected };
}

/** Two to five kinds. */
function kindsOf(seed) {
  const shuffled = faultKinds.toSorted((a, b) => random(seed, a) - random(seed, b));
  return shuffled.slice(0, 2 + Math.floor(4 * random(seed, "kinds")));
}
