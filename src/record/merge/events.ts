// The events of several records, as those of one run.

import { createHash } from "node:crypto";
import type { Problem } from "../../data/problem.ts";
import { listSome } from "../../util/words.ts";
import { type EventBody, type FoundCase, type RunEvent, recordFormat } from "../events.ts";
import { statusOf } from "../run-state.ts";
import { mergeCoverage } from "./coverage.ts";
import { type ExploreEvent, isExploreEvent, mergeExploration } from "./exploration.ts";
import { isComplete, labelOf, type RecordPart } from "./parts.ts";
import type { Choice } from "./shards.ts";

type MonitorEvent = Extract<EventBody, { type: "monitor-result" }>;

/** A record, with the id that each of its cases has in the merged run. */
type Numbered = RecordPart & { ids: Map<number, number> };

const oncePerRun = new Set(
  "run-started cluster-chosen cluster-simulated shard cases-found coverage monitor-result run-finished".split(" "),
);

export async function* mergedEvents({ counted, faults, warnings }: Choice): AsyncGenerator<RunEvent> {
  let nextId = 0;
  const parts = counted.map((part) => ({
    ...part,
    ids: new Map([...part.state.cases.keys()].map((id) => [id, nextId++])),
  }));
  let at = Math.min(...parts.map(({ state }) => state.startedAt));
  for (const body of opening(parts, warnings)) yield { ...body, at };
  const explored: ExploreEvent[] = [];
  for await (const event of inTimeOrder(parts.map(ownEvents))) {
    at = event.at;
    if (isExploreEvent(event)) explored.push(event);
    else yield event;
  }
  for (const body of mergeExploration(explored)) yield { ...body, at };
  const coverage = mergeCoverage(parts, faults.length === 0);
  if (coverage) yield { type: "coverage", ...coverage, at };
  for (const body of [...monitorResults(parts), verdict(parts, faults)]) yield { ...body, at };
}

function* opening(parts: Numbered[], warnings: string[]): Generator<EventBody> {
  const distinct = (field: "name" | "version" | "cluster") =>
    listSome([...new Set(parts.flatMap(({ state }) => state[field] || []))], 3);
  const runs = parts.map(({ state }) => `${state.id} ${state.startedAt}`).sort();
  const id = createHash("sha256").update(runs.join()).digest("hex").slice(0, 16);
  yield { type: "run-started", format: recordFormat, id, version: distinct("version"), name: distinct("name") };
  if (distinct("cluster")) yield { type: "cluster-chosen", description: distinct("cluster") };
  if (parts.some(({ state }) => state.isSimulated)) yield { type: "cluster-simulated" };
  for (const message of warnings) yield { type: "warning", message };
  const cases = parts.flatMap(({ found, ids }) =>
    found.map((one): FoundCase => ({ ...one, id: ids.get(one.id) ?? -1 })),
  );
  yield { type: "cases-found", cases, parallel: parts.reduce((total, { parallel }) => total + parallel, 0) };
}

async function* ownEvents(part: Numbered): AsyncGenerator<RunEvent> {
  const { state, ids } = part;
  const origin = labelOf(part);
  for await (const own of part.events()) {
    if (oncePerRun.has(own.type)) continue;
    const event = { ...own, origin };
    // Tested by field and not by type, so that events of later releases are renumbered too.
    yield "case" in event && event.case !== undefined ? { ...event, case: ids.get(event.case) ?? -1 } : event;
  }
  const at = state.now;
  for (const one of state.cases.values()) {
    if (one.status) continue;
    const reason = `${labelOf(part)} did not finish`;
    yield { at, type: "case-finished", case: ids.get(one.id) ?? -1, status: statusOf(one), reason };
  }
  const message = isComplete(part) ? `${state.status}` : "incomplete";
  const level = state.status === "passed" ? "info" : "error";
  yield { at, type: "interval", lane: "shards", subject: labelOf(part), from: state.startedAt, to: at, level, message };
}

async function* inTimeOrder(streams: AsyncGenerator<RunEvent>[]): AsyncGenerator<RunEvent> {
  // The next event of each stream, earliest first.
  const heads: { event: RunEvent; stream: AsyncGenerator<RunEvent> }[] = [];
  const advance = async (stream: AsyncGenerator<RunEvent>) => {
    const { done, value: event } = await stream.next();
    if (!done) heads.splice(heads.findLastIndex((head) => head.event.at <= event.at) + 1, 0, { event, stream });
  };
  try {
    for (const stream of streams) await advance(stream);
    for (let head = heads.shift(); head; head = heads.shift()) {
      yield head.event;
      await advance(head.stream);
    }
  } finally {
    await Promise.all(streams.map((stream) => stream.return(undefined)));
  }
}

const severityOrder = ["skipped", "passed", "flaky", "failed"];

/** Every shard runs the same monitors. Each result is given once, with the worst status and all the findings. */
function monitorResults(parts: Numbered[]): MonitorEvent[] {
  const results = new Map<string, MonitorEvent>();
  for (const { state, ids } of parts) {
    for (const result of state.monitorResults) {
      const key = JSON.stringify([result.monitor, result.name, result.enforced]);
      const known = results.get(key);
      const worst =
        known && severityOrder.indexOf(known.status) >= severityOrder.indexOf(result.status) ? known : result;
      const own = result.findings.map((one) => ({ ...one, cases: one.cases.flatMap((id) => ids.get(id) ?? []) }));
      results.set(key, { ...worst, type: "monitor-result", findings: [...(known?.findings ?? []), ...own] });
    }
  }
  return [...results.values()];
}

function verdict(parts: RecordPart[], faults: string[]): EventBody {
  const problems: Problem[] = [
    ...faults.map((message) => ({ message })),
    ...parts.flatMap((part) =>
      part.state.problems.map((problem) => ({ ...problem, message: `${labelOf(part)}: ${problem.message}` })),
    ),
  ];
  const passed = faults.length === 0 && parts.every(({ state }) => state.status === "passed");
  return { type: "run-finished", status: passed ? "passed" : "failed", problems };
}
