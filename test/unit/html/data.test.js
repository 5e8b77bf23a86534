// What the page is given, and the export of intervals.
import fc from "fast-check";
import { expect, test } from "vitest";
import { Intervals } from "../../../src/report/html/page/timeline/intervals.ts";
import { firstReaching, layOut } from "../../../src/report/html/page/timeline/layout.ts";
import { pageRun } from "../../../src/report/html/run.ts";
import { timeSpent } from "../../../src/report/html/time-spent.ts";
import { TimelinePacker } from "../../../src/report/html/timeline.ts";
import { intervalsReport } from "../../../src/report/openshift.ts";
import { forAll } from "../../support/property.js";
import { interval, runEvents } from "../merge/records.js";
import { recorded } from "./runs.js";

const step = (role, from, to, status = "passed") => ({ role, from, to, status });
const inWords = (shares) => shares.map(({ label, ms }) => `${label} ${ms}`);

test("the clock's time is counted once, and the cases' time for each", () => {
  const { clock, cases } = timeSpent(
    [
      { attempts: [[step("setup", 10, 20), step("step", 20, 50), step("cleanup", 50, 70)]] },
      { attempts: [[step("step", 30, 60, "failed")], [step("step", 75, 90, "failed")]] },
    ],
    100,
  );
  expect(inWords(clock)).toEqual([
    ...["Before the first case 10", "Cases running 65", "Only cleanup running 10"],
    ...["Between cases 5", "After the last case 10"],
  ]);
  expect(inWords(cases)).toEqual([
    "Setup 10",
    "Steps 30",
    "Steps that failed 15",
    "Attempts that were retried 30",
    "Cleanup 20",
  ]);
});

test("every interval is on one line, spans on a line do not overlap, and the search for the view misses none", () => {
  const entry = fc.record({ subject: fc.constantFrom("a", "b"), from: fc.nat(50), length: fc.nat(20) });
  forAll(fc.array(entry, { maxLength: 8 }), fc.nat(70), (entries, time) => {
    const packer = new TimelinePacker();
    for (const { length, ...one } of entries) packer.add({ ...one, lane: "pods", to: one.from + length, tone: "info" });
    const intervals = new Intervals(packer.packed);
    const { lines } = layOut(intervals, { query: "", hidden: new Set(), folded: new Set() });
    expect(lines.flatMap(({ items }) => items).sort()).toEqual([...entries.keys()]);
    for (const line of lines) {
      const spans = line.items.filter((i) => entries[i].length > 0);
      expect(spans.filter((i, n) => n > 0 && intervals.from(i) < intervals.to(spans[n - 1]))).toEqual([]);
      const first = line.items.findIndex((i) => intervals.to(i) >= time);
      expect(firstReaching(line, time)).toBe(first < 0 ? line.items.length : first);
    }
  });
});

test("a row in a case's namespace goes by the case's name", async () => {
  const row = (namespace) => interval("objects", `Pod ${namespace}/web`, 20, 20, { locator: { namespace } });
  const { timeline, cases } = await pageRun(recorded(runEvents({ cases: ["a"], more: [row("ns-a"), row("other")] })));
  const labels = (more) =>
    layOut(new Intervals(timeline), { query: "web", hidden: new Set(), folded: new Set(), ...more }, cases).lines.map(
      ({ label }) => label,
    );
  expect(labels()).toEqual(["objects", "a › Pod web", "Pod other/web"]);
  expect(labels({ case: cases[0] })).toEqual(["objects", "Pod web", "Pod other/web"]);
});

test("a long log keeps its end, and says how much is left out", async () => {
  const lines = Array.from({ length: 5000 }, (_, n) => `${n} `.padEnd(1000, "x"));
  const more = lines.map((text) => ({ at: 50, type: "log", case: 0, kind: "output", text }));
  const { entries, dropped } = (await pageRun(recorded(runEvents({ cases: ["a"], more })))).cases[0].log;
  expect(entries.length).toBeLessThan(1100);
  expect(entries.map(({ text }) => text)).toEqual(lines.slice(dropped - 1));
});

test("objects keep their 64-bit integers, and text that looks like something else", async () => {
  const objects = [{ kind: "Quota", metadata: { name: "q" }, spec: { most: 2n ** 60n + 1n, on: "yes", port: "80" } }];
  const run = await pageRun(
    recorded(runEvents({ cases: ["a"], more: [{ at: 80, type: "final-state", case: 0, objects }] })),
  );
  expect(run.cases[0].objects[0].yaml).toContain("  most: 1152921504606846977\n  'on': 'yes'\n  port: '80'\n");
});

test("a finding is drawn once, and also when the run was killed before the monitor's result", async () => {
  const findings = [{ message: "restarted twice", from: 20, to: 40, cases: [] }];
  const events = runEvents({
    more: [
      interval("findings", "pods", 20, 30, { message: "restarted" }),
      { at: 50, type: "monitor-result", monitor: "pods", name: "no restarts", status: "failed", findings },
    ],
  });
  const messages = async (some) => {
    const { texts, message } = (await pageRun(recorded(some))).timeline;
    return message.map((index) => texts[index]);
  };
  expect(await messages(events)).toEqual(["restarted twice"]);
  expect(await messages(events.slice(0, -2))).toEqual(["restarted"]);
});

test("intervals export in OpenShift's shape and order", async () => {
  const outage = { level: "error", reason: "DisruptionBegan", message: "refused", locator: { connection: "new" } };
  const events = runEvents({
    cases: [
      { name: "a", to: 4000, problems: [{ message: "no" }] },
      { name: "b", from: 8000, to: 9000 },
    ],
    more: [interval("disruption", "api", 3200, 7400, outage), interval("mine", "x", 1500, 1500)],
  });
  const { items } = JSON.parse(await intervalsReport(recorded(events.slice(0, -3))));
  expect(items[2]).toEqual({
    ...{ level: "Error", source: "Disruption", display: true },
    locator: { type: "Disruption", keys: { connection: "new", "backend-disruption-name": "api" } },
    message: {
      ...{ reason: "DisruptionBegan", cause: "", humanMessage: "refused" },
      annotations: {
        reason: "DisruptionBegan",
        "exact-from": "2026-01-05T10:00:03.200Z",
        "exact-to": "2026-01-05T10:00:07.400Z",
      },
    },
    ...{ from: "2026-01-05T10:00:03Z", to: "2026-01-05T10:00:07Z" },
  });
  const rows = items.map(({ source, message, from, to }) => [
    source,
    message.annotations.status,
    from.slice(17),
    to?.slice(17),
  ]);
  expect(rows).toEqual([
    ["E2ETest", "Failed", "00Z", "04Z"],
    ["Mine", undefined, "01Z", "01Z"],
    ["Disruption", undefined, "03Z", "07Z"],
    ["E2ETest", "DidNotFinish", "08Z", undefined],
    ["Run", undefined, "08Z", "09Z"],
  ]);
});
