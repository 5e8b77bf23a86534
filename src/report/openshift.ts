// The run's intervals in the shape of OpenShift's e2e-events.json, for the tools that read those.

import type { CaseStatus, Interval, MonitorResult } from "../record/events.ts";
import type { Recorded } from "../record/read.ts";
import { fullName, type RunState, statusOf } from "../record/run-state.ts";
import { compare } from "../util/collections.ts";
import { capitalized } from "../util/words.ts";
import { runFailure } from "./tree.ts";

/** An interval without an end was still open when the record stopped. */
type Exported = Omit<Interval, "to"> & { to?: number; annotations?: Record<string, string> };

// Origin's chart draws only the sources that it knows.
const lanes = new Map([
  ["cases", { source: "E2ETest", type: "E2ETest" }],
  ["disruption", { source: "Disruption", type: "Disruption" }],
  ["nodes", { source: "NodeState", type: "Node" }],
  ["pods", { source: "PodState", type: "Pod" }],
  ["events", { source: "KubeEvent", type: "KubeEvent" }],
]);

const statuses: Record<CaseStatus, [string, Interval["level"]]> = {
  passed: ["Passed", "info"],
  flaky: ["Flaked", "warning"],
  failed: ["Failed", "error"],
  skipped: ["Skipped", "info"],
  interrupted: ["DidNotFinish", "warning"],
};

export async function intervalsReport({ state, events }: Recorded): Promise<string> {
  const items = [...verdicts(state)].map(itemOf);
  for await (const event of events())
    if (event.type === "interval" && !isSettledFinding(event, state)) items.push(itemOf(event));
  const keyed = items.map((item) => {
    const text = JSON.stringify(item);
    return { text, key: [item.from, item.to, item.message.humanMessage, text].join("\0") };
  });
  keyed.sort((a, b) => compare(a.key, b.key));
  return `{"items": [\n${keyed.map(({ text }) => text).join(",\n")}\n]}\n`;
}

/** A monitor records a finding at once, in case the run is killed. Its result then has the finding in full. */
export function isSettledFinding({ lane, subject, from }: Interval, run: RunState): boolean {
  // Of merged records, one may have its results and another not.
  const settles = ({ monitor, findings }: MonitorResult) =>
    monitor === subject && findings.some((finding) => finding.from === from);
  return lane === "findings" && run.monitorResults.some(settles);
}

function* verdicts(run: RunState): Generator<Exported> {
  for (const state of run.cases.values()) {
    const [status, level] = statuses[statusOf(state)];
    const subject = fullName(state);
    const from = state.earlierAttempts[0]?.[0]?.startedAt ?? state.startedAt ?? state.finishedAt ?? run.now;
    const to = state.finishedAt ?? (state.startedAt === undefined ? from : undefined);
    const message = `e2e test finished As "${status}"`;
    const locator = { "e2e-test": subject };
    yield { lane: "cases", subject, from, to, level, message, locator, annotations: { status } };
  }
  for (const { name, status, findings } of run.monitorResults) {
    for (const { message, from, to, locator, excused } of findings) {
      const level = excused ? "info" : status === "failed" ? "error" : "warning";
      const annotations = excused ? { excused } : undefined;
      yield { lane: "findings", subject: name, from, to, level, message, locator, annotations };
    }
  }
  const failure = runFailure(run);
  if (!failure) return;
  const message = failure.text ?? failure.message;
  yield { lane: "run", subject: run.name || "the suite", from: run.now, to: run.now, level: "error", message };
}

function itemOf({ lane, subject, from, to, level, message, reason = "", locator, annotations }: Exported) {
  const { source, type } = lanes.get(lane) ?? { source: capitalized(lane), type: "Kind" };
  const keys = Object.fromEntries(Object.entries(locator ?? {}).map(([key, value]) => [key, String(value)]));
  if (lane === "disruption") keys["backend-disruption-name"] ??= subject;
  if (Object.keys(keys).length === 0) keys.name = subject;
  const end = Number.isFinite(to) ? to : undefined;
  // The chart drops what lasts no time, which in whole seconds would be most of a fast run.
  const isNotable = end !== from || level !== "info";
  return {
    // Any other level fails origin's whole import.
    level: level === "error" ? "Error" : level === "warning" ? "Warning" : "Info",
    source: reason === "PodLog" ? reason : source,
    display: true,
    locator: { type: type === "Pod" && keys.container ? "Container" : type, keys },
    message: {
      reason,
      cause: "",
      humanMessage: message,
      annotations: {
        ...(reason ? { reason } : {}),
        ...annotations,
        "exact-from": new Date(from).toISOString(),
        ...(end === undefined ? {} : { "exact-to": new Date(end).toISOString() }),
      },
    },
    from: wholeSeconds(from),
    to: end === undefined ? null : wholeSeconds(isNotable ? Math.max(end, from + 1000) : end),
  };
}

const wholeSeconds = (at: number) => new Date(at).toISOString().replace(/\.\d+Z$/, "Z");
