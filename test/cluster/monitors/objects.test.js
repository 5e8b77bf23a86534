import { expect } from "vitest";
import { messagesOf, test } from "./support.js";

const hot = "no controller is in a hot loop";
const fights = "no controllers fight over a field";
const flaps = "conditions do not flap";
const repeats = "no Event repeats pathologically";

/** Resolves once the monitors have seen all that was written to the object. */
async function flush(lab, path) {
  await lab.patch(path, { metadata: { labels: { last: "write" } } }, "seatrial");
  await lab.untilInterval({ lane: "objects", message: expect.stringContaining("labels.last") });
}

async function configMap(lab) {
  await lab.create(lab.path("configmaps"), { metadata: { name: "c" }, data: { n: "start" } }, "maker");
  return lab.path("configmaps", "c");
}

test.concurrent("each write is on the timeline with what it changed and who made it", async ({ lab }) => {
  await lab.start(["object-changes"]);
  const path = await configMap(lab);
  await lab.create(lab.path("secrets"), { metadata: { name: "s" }, stringData: { key: "hush-hush" } });
  await lab.patch(path, { data: { n: "next" } }, "editor");
  await lab.delete(path);
  await lab.untilInterval({ reason: "Deleted" });
  await lab.finish();
  expect(lab.events.filter(({ subject }) => subject === `ConfigMap ${lab.namespace}/c`)).toMatchObject([
    { message: "created by maker" },
    { changes: [{ path: "data.n", before: '"start"', after: '"next"', manager: "editor" }] },
    { message: "deleted" },
  ]);
  expect(JSON.stringify(lab.events)).not.toMatch(/Secret|hush/);
});

test.concurrent.for([
  [3, "looper", "passed"],
  [4, "looper", "failed"],
  [4, "seatrial", "passed"],
])("%i writes by %s are %s", async ([writes, manager, status], { lab }) => {
  // A busy server may not take the default of 30 within the monitor's ten seconds.
  await lab.start(["hot-loops", "fighting-controllers", "object-changes"], { thresholds: { writes: 3 } });
  const path = await configMap(lab);
  for (let n = 0; n < writes; n++) await lab.patch(path, { data: { n: String(n) } }, manager);
  await flush(lab, path);
  const results = await lab.finish();
  expect([results[hot].status, results[fights].status]).toEqual([status, "passed"]);
  if (status === "passed") return;
  expect(messagesOf(results[hot])).toEqual([expect.stringMatching(/^looper wrote ConfigMap \S+ 4 times .* data\.n$/)]);
  expect(lab.intervals("controllers")).toMatchObject([{ subject: "looper", reason: "HotLoop" }]);
});

test.concurrent.for([
  [5, "left", "passed"],
  [6, "left", "failed"],
  [12, "seatrial", "passed"],
])("%i turns at a field between %s and another are %s", async ([turns, left, status], { lab }) => {
  await lab.start(["fighting-controllers", "object-changes"]);
  const path = await configMap(lab);
  for (let turn = 0; turn < turns; turn++) {
    await lab.patch(path, { data: { n: turn % 2 ? "b" : "a" } }, turn % 2 ? "right" : left);
  }
  await flush(lab, path);
  const result = (await lab.finish())[fights];
  expect(result.status).toBe(status);
  if (status === "passed") return;
  expect(messagesOf(result)).toEqual([
    `left and right fight over data.n of ConfigMap ${lab.namespace}/c, with 3 round trips: left sets "a", and right sets "b"`,
  ]);
});

test.concurrent("two managers that each keep to a field of their own do not fight", async ({ lab }) => {
  await lab.start(["fighting-controllers", "object-changes"]);
  const path = await configMap(lab);
  for (let n = 0; n < 12; n++) await lab.patch(path, { data: { [`f${n % 2}`]: String(n) } }, `manager${n % 2}`);
  await flush(lab, path);
  expect((await lab.finish())[fights].status).toBe("passed");
});

test.concurrent.for([
  [4, false, "passed"],
  [5, false, "failed"],
  [8, true, "passed"],
])("%i flips of a condition, with changes of the spec %s, are %s", async ([flips, isAsked, status], { lab }) => {
  await lab.start(["flapping-conditions", "object-changes"]);
  const widgets = await lab.widgets();
  const ready = (n) => ({ conditions: [{ type: "Ready", status: n % 2 ? "False" : "True" }] });
  await widgets.create("w", { status: ready(0) });
  await lab.untilInterval({ subject: `Widget ${lab.namespace}/w` });
  for (let n = 1; n <= flips; n++) {
    if (isAsked && n % 2) await lab.patch(widgets.path("w"), { spec: { n } });
    await lab.patch(widgets.path("w"), { status: ready(n) });
  }
  await flush(lab, widgets.path("w"));
  const result = (await lab.finish())[flaps];
  expect(result.status).toBe(status);
  expect(lab.events.filter(({ reason }) => reason?.startsWith("Ready="))).toHaveLength(flips + 1);
  if (status === "failed")
    expect(messagesOf(result)).toEqual([expect.stringMatching(/^Ready of Widget \S+ flipped 5 times/)]);
});

const event = (lab, name, count) => ({
  metadata: { name },
  involvedObject: { kind: "Pod", name: "p", namespace: lab.namespace },
  reason: "Nagging",
  message: "again",
  count,
});

test.concurrent.for([
  [20, "passed"],
  [21, "failed"],
])(
  "an Event that comes %i times during the run is %s, however often it came before",
  async ([times, status], { lab }) => {
    // So many are not read at the start.
    const crowd = Array.from({ length: 100 }, (_, i) => `other-${i}`);
    await Promise.all(["old", ...crowd].map((name) => lab.create(lab.path("events"), event(lab, name, 500))));
    await lab.start(["repeated-events"]);
    await lab.patch(lab.path("events", "old"), { count: 510 });
    await lab.create(lab.path("events"), event(lab, "new", times - 10));
    await lab.untilInterval({ message: `Nagging: again (${times} times)` });
    expect((await lab.finish())[repeats].status).toBe(status);
  },
);

test.concurrent("an Event's series is counted too", async ({ lab }) => {
  await lab.start(["repeated-events"]);
  const time = new Date().toISOString().replace("Z", "000Z");
  await lab.create(lab.path("events", "", "/apis/events.k8s.io/v1"), {
    metadata: { name: "e" },
    regarding: { kind: "Pod", name: "p", namespace: lab.namespace },
    ...{ reason: "Nagging", note: "again", type: "Warning", action: "Nag", eventTime: time },
    ...{ reportingController: "example.com/nag", reportingInstance: "nag-1" },
    series: { count: 21, lastObservedTime: time },
  });
  await lab.untilInterval({ lane: "findings" });
  expect(messagesOf((await lab.finish())[repeats])).toEqual([expect.stringContaining("came 21 times")]);
});
