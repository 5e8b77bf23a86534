import { Readable } from "node:stream";
import { setImmediate as tick } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { asDryRun } from "../../../src/proxy/faults/dry-run.ts";
import { LeaderLocks } from "../../../src/proxy/faults/leader-locks.ts";
import { matches } from "../../../src/proxy/faults/matching.ts";
import { maxHeldBytes, WatchStream } from "../../../src/proxy/faults/watch-stream.ts";
import { Watches } from "../../../src/proxy/faults/watches.ts";
import { requestInfoOf } from "../../../src/proxy/request-info.ts";

const { signal } = new AbortController();
const leader = "control-plane.alpha.kubernetes.io/leader";

test.for([
  [{}, {}, true],
  [{}, { isEffective: false }, false],
  [{}, { resource: "events" }, false],
  [{}, { changes: [{ path: `metadata.annotations["${leader}"]` }] }, false],
  [{ kind: "pod", name: "*-$NAMESPACE" }, {}, true],
  [{ name: "a" }, {}, false],
  [{ name: "a" }, { name: undefined }, false],
  [{ subresource: "" }, { resource: "pods/status" }, false],
  [{ subresource: "status" }, { resource: "pods/status" }, true],
  [{ changes: ["spec", "spec.ports"] }, {}, true],
  [{ changes: ["spec.port"] }, {}, false],
  [{ changes: ["spec", "status"] }, {}, false],
])("%j for a write with %j: %s", ([at, more, expected]) => {
  const write = { verb: "patch", group: "", resource: "pods", kind: "Pod", name: "a-ns", isEffective: true };
  expect(matches(at, { ...write, changes: [{ path: "spec.ports[0].name" }], ...more }, "ns")).toBe(expected);
});

test.for(['{"preconditions":{"uid":"u"}}', "k8s\0protobuf"])("a delete's dry run is in its body: %j", (body) => {
  const sent = asDryRun({ method: "DELETE", path: "/a", body: Buffer.from(body) });
  expect(JSON.parse(sent.body)).toEqual({ ...(body[0] === "{" && JSON.parse(body)), dryRun: ["All"] });
});

describe("a held watch", () => {
  function follow(body) {
    const state = { isHeld: false, text: "" };
    state.stream = new WatchStream(body, true, { isHeld: () => state.isHeld, onHeld() {} });
    state.ended = (async () => {
      for await (const chunk of state.stream.chunks(signal)) state.text += chunk;
    })();
    return state;
  }

  test("sends whole events in order, and then the rest or a 410, wherever the hold begins", async () => {
    const all = ["a", "b", "c"].map((name) => `{"type":"ADDED","object":"${name}"}\n`).join("");
    const cut = fc.nat(all.length);
    const property = fc.asyncProperty(cut, cut, fc.boolean(), async (heldAt, more, expires) => {
      const body = new Readable({ read() {} });
      const state = follow(body);
      body.push(all.slice(0, heldAt));
      await tick();
      state.isHeld = true;
      for (const part of [all.slice(heldAt, heldAt + more), all.slice(heldAt + more), null]) body.push(part);
      await tick();
      const sent = heldAt === 0 ? "" : all.slice(0, all.indexOf("\n", heldAt - 1) + 1);
      expect(state.text).toBe(sent);
      if (expires) state.stream.expire();
      state.isHeld = false;
      state.stream.wake();
      await state.ended;
      if (expires) expect(JSON.parse(state.text.slice(sent.length))).toMatchObject({ object: { code: 410 } });
      else expect(state.text).toBe(all);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test("stops reading at its limit, and loses nothing", async () => {
    const event = Buffer.from(`${" ".repeat(2 ** 20 - 1)}\n`);
    const state = follow(Readable.from(Array(20).fill(event)));
    state.isHeld = true;
    for (let i = 0; i < 30; i++) await tick();
    expect(state.stream.heldBytes).toBe(maxHeldBytes);
    state.isHeld = false;
    state.stream.wake();
    await state.ended;
    expect(state.text.length).toBe(20 * 2 ** 20);
  });
});

test("after a 410, a client must start afresh, and a streaming list does so once it is served", async () => {
  const watches = new Watches();
  const streaming = "sendInitialEvents=true&resourceVersion=5";
  async function watch(query, type) {
    const body = new Readable({ read() {} });
    body.push(`{"type":"${type}"}\n`);
    const passage = {
      ...{ info: requestInfoOf("GET", `/api/v1/pods?watch=true&${query}`), request: { signal } },
      tap: { markInjected() {} },
      send: async () => ({ status: 200, headers: { "content-type": "application/json" }, body }),
    };
    watches.admit(passage);
    return (await watches.open(passage)).body;
  }
  const hold = { covers: () => true };
  watches.hold(hold);
  const first = (await watch(streaming, "ADDED")).next();
  await tick();
  watches.expire(hold);
  expect(JSON.parse((await first).value)).toMatchObject({ type: "ERROR", object: { code: 410 } });
  await expect(watch("resourceVersion=5", "ADDED")).rejects.toMatchObject({ status: 410 });
  await (await watch(streaming, "ERROR")).next();
  expect([...watches.awaited]).toEqual(["pods"]);
  await (await watch(streaming, "BOOKMARK")).next();
  expect([...watches.awaited]).toEqual([]);
});

describe("the lock of a process that has ended", () => {
  const metadata = { name: "lock", namespace: "a" };
  const lease = (holderIdentity, renewTime = "1") => ({ kind: "Lease", metadata, spec: { holderIdentity, renewTime } });
  const annotations = { [leader]: '{"holderIdentity":"me"}' };
  const work = { kind: "Secret", metadata };

  test.for([
    ["goes", [lease("me")], lease("me"), true, 1],
    ["goes if it is a ConfigMap", [{ kind: "ConfigMap", metadata: { ...metadata, annotations } }], undefined, true, 1],
    ["goes if it was renewed", [work, lease("me"), lease("me", "2")], undefined, true, 1],
    ["stays if it is part of the work", [work, lease("node")], undefined, true, 0],
    ["stays if another has taken it", [lease("me")], lease("other"), true, 0],
    ["stays if it was given up", [lease("me"), lease("")], undefined, true, 0],
    ["stays if the run neither made it nor was told to kill", [lease("me")], undefined, false, 0],
  ])("%s", async ([, written, current, wasKilled, deletions]) => {
    const deleted = [];
    const locks = new LeaderLocks({ get: async () => current ?? written.at(-1), delete: (one) => deleted.push(one) });
    for (const object of written) locks.onStored(object, false);
    await locks.release(wasKilled, signal);
    expect(deleted).toHaveLength(deletions);
  });
});
