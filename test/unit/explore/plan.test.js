import { expect, test } from "vitest";
import { planFaults, stableWrites } from "../../../src/explore/plan/faults.ts";
import { TrialQueue } from "../../../src/explore/plan/queue.ts";
import { ModeLock } from "../../../src/explore/run/mode-lock.ts";
import { Search } from "../../../src/explore/search.ts";
import { learn } from "../../../src/explore/state/expectation.ts";
import { expectationOf, having, run, shop, statefulSet } from "./support.js";

const changing = (...paths) => ({ changes: paths.map((path) => ({ path })) });

test("a write is named once, and only if it changes something in every run", () => {
  const healthy =
    (isFirst) =>
    ({ write, namespace }) => {
      write("create", "Role", `r-${namespace}`, { code: 201 });
      write("create", "Job", `j-${Math.random()}`, { code: 201 });
      for (const _ of [1, 2]) write("update", "Service", "a", changing("spec.ports[0].port"));
      write("update", "ConfigMap", "a", { isEffective: false });
      write("update", "Secret", "a", { code: 409, isEffective: false });
      if (isFirst) write("delete", "Pod", "a");
    };
  expect(
    stableWrites(learn([true, false, false].map((isFirst) => run(healthy(isFirst))[0]))).map(({ at }) => at),
  ).toEqual([
    { verb: "create", kind: "Role", name: "r-$NAMESPACE" },
    { verb: "create", kind: "Job" },
    { verb: "update", kind: "Service", name: "a", subresource: "", changes: ["spec.ports"] },
  ]);
});

test("a crash after a deletion comes first, and only a client that may be told old news is rewound", () => {
  const create = having(shop(), statefulSet());
  const resize = ({ write }) => {
    write("delete", "StatefulSet", "a");
    write("update", "PersistentVolumeClaim", "a", changing("spec.resources"));
    write("create", "StatefulSet", "a", { code: 201 });
  };
  const plan = (second, mayRewind) => {
    const expectations = [expectationOf(create), expectationOf(create, second)];
    const context = {
      workload: { type: "case", id: "c" },
      expectations,
      isWatched: () => true,
      mayRewind: () => mayRewind,
    };
    return planFaults(context, 1)
      .toSorted((a, b) => b.priority - a.priority)
      .map(({ fault }) => fault);
  };
  const rewinds = (faults) => faults.filter((fault) => fault.do === "rewind");
  expect(plan(resize, true)[0]).toEqual({ do: "crash", at: { verb: "delete", kind: "StatefulSet", name: "a" } });
  expect(rewinds(plan(resize, true))).toContainEqual(
    expect.objectContaining({ kinds: ["Shop"], to: { step: 1, moment: "before" } }),
  );
  expect(rewinds(plan(resize, false))).toEqual([]);
  const removeForGood = ({ write, remove }) => [write("delete", "StatefulSet", "a"), remove("StatefulSet a")];
  expect(rewinds(plan(removeForGood, true))).toEqual([]);
});

const trials = Array.from({ length: 60 }, (_, i) => ({
  ...{ name: `t${i}`, priority: i % 2, workload: { type: "case", id: "c" } },
  ...(i % 3 ? { type: "change" } : { type: "fault", fault: { do: "crash" } }),
}));

test("the same seed gives the same order, with the likeliest first and no family starved", () => {
  const orderOf = (seed, given = trials) => {
    const queue = new TrialQueue(seed);
    queue.add(given);
    return given.map(() => queue.take());
  };
  expect(orderOf("1")).toEqual(orderOf("1", trials.toReversed()));
  expect(orderOf("1")).not.toEqual(orderOf("2"));
  expect(
    new Set(
      orderOf("1")
        .slice(0, 15)
        .map(({ type, priority }) => `${type} ${priority}`),
    ),
  ).toEqual(new Set(["change 1", "fault 1"]));
});

test("each trial is in one shard", () => {
  const shareOf = (index) =>
    new Search({ left: trials, results: [], signatures: [] }, { seed: "1", shard: { index, of: 3 } }).state.left;
  const shares = [1, 2, 3].map(shareOf);
  expect(
    shares
      .flat()
      .map(({ name }) => name)
      .sort(),
  ).toEqual(trials.map(({ name }) => name).sort());
  expect(Math.min(...shares.map(({ length }) => length))).toBeGreaterThan(10);
});

test("modes of a lock take turns in batches, within their limits", async () => {
  const lock = new ModeLock({ shared: { limit: 2, quantumMs: 0 }, exclusive: { limit: 1, quantumMs: 0 } });
  const [holders, seen] = [new Set(), []];
  const hold = async (name) => {
    const release = await lock.take(name.startsWith("s") ? "shared" : "exclusive");
    seen.push([...holders.add(name)].join("+"));
    await new Promise(setImmediate);
    holders.delete(name);
    release();
    release();
  };
  await Promise.all(["s1", "x1", "s2", "x2", "s3", "s4"].map(hold));
  expect(seen).toEqual(["s1", "x1", "x2", "s2", "s2+s3", "s3+s4"]);
});
