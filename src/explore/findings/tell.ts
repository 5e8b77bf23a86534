import { createHash } from "node:crypto";
import type { Json } from "../../data/json.ts";
import { formatField } from "../../data/values.ts";
import type { ExploredRun, ExploredWrite, ExploreFinding } from "../../record/exploration.ts";
import { formatSource } from "../../util/errors.ts";
import { formatDuration } from "../../util/time.ts";
import { count, listSome, shorten } from "../../util/words.ts";
import type { Experiment } from "../experiment.ts";
import { describeFault } from "../plan/faults.ts";
import { describeWorkload } from "../plan/workloads.ts";
import { isRewind } from "../run/case.ts";
import type { Judged } from "../state/oracles.ts";
import { newErrorIn } from "../state/oracles.ts";
import type { ControllerWrite, WorkloadOutcome } from "../state/outcome.ts";
import { formatWrite, isTerminatingState, withoutNumber } from "../state/outcome.ts";
import { signatureOf } from "../state/signature.ts";
import type { Confirmed } from "./confirm.ts";

// A finding in a few lines: what was done, what differed, and which write mattered.

const maxDifferences = 20;
const maxWrites = 200;
const maxShown = 160;

/** The same for every trial that shows this difference for this cause. */
export function findingId({ cause, fault, spec }: Experiment, difference: Judged): string {
  const { key, type, arguable } = difference;
  // Each old view is a hazard of its own, with a remedy of its own.
  const view = isRewind(fault?.fault) ? `${spec.type} ${fault.fault.to.moment}` : "";
  // A panic is the same bug whatever sets it off.
  const parts = type === "breakdown" && !view ? [] : [cause, view, arguable ? "arguable" : ""];
  const hash = createHash("sha256")
    .update([...parts, signatureOf(difference)].join(" "))
    .digest("hex");
  const lastKey = (signatureOf(difference).match(/[A-Za-z]+/g) ?? []).at(-1);
  const words =
    type === "breakdown" ? [difference.breakdown.type] : [key.split(" ")[0], type === "field" ? lastKey : type];
  const name = [view ? "time-travel" : [], words].flat().join("-").toLowerCase();
  return `${name.replace(/[^a-z0-9]+/g, "-").slice(0, 48)}-${hash.slice(0, 6)}`;
}

export function categoryOf({ cause }: Experiment, { arguable }: Judged): ExploreFinding["category"] {
  return cause === "rewind" ? "time-travel" : arguable ? "arguable" : "bug";
}

/** `shown` is the experiment as it was saved, which may be shorter than the one that was confirmed. */
export function tell(
  confirmed: Confirmed,
  shown: Pick<Experiment, "spec" | "fault"> & { step: number },
): ExploreFinding {
  const { experiment, differences, outcome, control } = confirmed;
  const [first] = differences;
  const { fault } = shown;
  const steps = describeWorkload(shown.spec, fault?.step ?? shown.step);
  const { matters, note } = writeThatMattered(confirmed);
  const isUpdate = experiment.cause === "update" || experiment.cause === "deletion";
  return {
    id: findingId(experiment, first),
    category: categoryOf(experiment, first),
    title: `${whatIsWrong(first, experiment)}${when(shown)}`,
    done: fault ? `${steps}; ${describeFault(fault.fault, shown.spec)}` : steps,
    differences: differences.slice(0, maxDifferences).map((one) => formatDifference(one, experiment)),
    notes: [note, ...moreNotes(confirmed)].flatMap((one) => one || []),
    reference: control && runOf(isUpdate ? "created afresh" : "with no fault", control, matters),
    faulty: runOf(experiment.fault ? "with the fault" : "the trial", outcome, matters),
    trials: [],
  };
}

function whatIsWrong(one: Judged, { spec, cause }: Experiment): string {
  const key = withoutNumber(one.key);
  switch (one.type) {
    case "breakdown":
      return one.breakdown.type === "panic"
        ? "the controller panics"
        : `the controller writes ${one.breakdown.place} in a loop`;
    case "refused":
      return `the API server goes on refusing to ${formatWrite(one.write)}`;
    case "assertion":
      return `the checks of ${key} fail`;
    case "count":
      return `there ${one.actual === 1 ? "is" : "are"} ${count(one.actual, key)} in place of ${one.expected}`;
    case "missing":
      return `${key} ${spec.type === "delete-child" ? "is not made again" : "is missing"}`;
    case "extra":
      if (isTerminatingState(one.object)) return `${key} never finishes deleting`;
      return cause === "fault" ? `there is one ${key} too many` : `${key} is left behind`;
    case "deleted":
      return `${key} is deleted`;
    case "kept":
      return `${key} misses its restart`;
    case "field":
      if (!one.actual) return `${key} lacks ${one.path}`;
      return one.expected ? `${key} has the wrong ${one.path}` : `${key} keeps ${one.path}`;
  }
}

function when({ spec, fault, step }: Pick<Experiment, "spec" | "fault"> & { step: number }): string {
  const afterFault = {
    crash: " after a crash",
    fail: " after a failed write",
    "lose-reply": " after a lost reply",
    lag: " when a cache lags",
    hide: " after a change that the controller never saw",
    rewind: " after a restart onto an old view",
    slow: "",
  };
  if (fault) return afterFault[fault.fault.do];
  if (step === 0 || spec.type === "case") return "";
  if (spec.type === "update") return step === 1 ? " after an update" : " after a rollback";
  if (spec.type === "recreate")
    return step === 1 ? " after the resource is deleted" : " after the resource is created again";
  return " after it is deleted";
}

function formatDifference(one: Judged, { workload }: Experiment): ExploreFinding["differences"][number] {
  const object = one.key;
  switch (one.type) {
    case "breakdown": {
      const { type, text, place } = one.breakdown;
      const at = type === "panic" && /:\d+$/.test(place) ? ` at ${place}` : "";
      return { object: "the controller", expected: `no ${type}`, actual: `${text}${at}` };
    }
    case "refused":
      return { object, expected: "written", actual: `refused: ${one.write.message}` };
    case "assertion": {
      const { message, source } = one.problem;
      return { object: source ? formatSource(source) : workload.name, expected: "its checks hold", actual: message };
    }
    case "count":
      return { object: `each ${object}`, expected: `${one.expected} of them`, actual: `${one.actual}` };
    case "missing":
      return { object, expected: "it exists", actual: "it does not" };
    case "extra":
      return {
        object,
        expected: "it does not exist",
        actual: isTerminatingState(one.object) ? "it is stuck deleting" : "it does",
      };
    case "deleted":
      return { object, expected: "it is never deleted", actual: "it was deleted" };
    case "kept":
      return { object, expected: "it is replaced", actual: "it was not" };
    case "field": {
      const [expected, actual] = differingLines(one.expected?.value, one.actual?.value);
      const keys = (one.expected ?? one.actual)?.path.filter((key) => typeof key === "string") ?? [];
      const format = (value?: Json) => shorten(formatField(one.object.query, keys, value), maxShown * 2);
      return {
        object,
        path: one.path,
        expected: one.varies && one.expected ? "some value" : format(expected),
        actual: format(actual),
      };
    }
  }
}

/** Of a config file, only the lines that the other lacks. */
function differingLines(a?: Json, b?: Json): [Json | undefined, Json | undefined] {
  if (typeof a !== "string" || typeof b !== "string" || !`${a}${b}`.includes("\n") || a.length + b.length < maxShown)
    return [a, b];
  const only = (one: string, other: string) => {
    const others = new Set(other.split("\n"));
    return `…${one
      .split("\n")
      .filter((line) => !others.has(line))
      .join("\n")}…`;
  };
  return [only(a, b), only(b, a)];
}

function writeThatMattered({ differences: [first], outcome, control, experiment }: Confirmed): {
  matters?: string;
  note?: string;
} {
  if (first.type === "refused") return { matters: formatWrite(first.write) };
  if (first.type === "breakdown" || first.type === "assertion" || first.object.isInput) return {};
  const isAbout = (write: ControllerWrite) =>
    write.isEffective && (write.key === withoutNumber(first.key) || write.kind === first.key);
  const own = outcome.steps.at(-1)?.writes.filter(isAbout) ?? [];
  if (first.type === "deleted") {
    const deletion = own.find(({ verb }) => verb.startsWith("delete"));
    return deletion
      ? { matters: formatWrite(deletion), note: `the controller itself sent: ${formatWrite(deletion)}` }
      : {};
  }
  if (!experiment.fault) {
    const [write] = own;
    if (!write) return { note: `the controller changed nothing in ${first.key}` };
    const fields = listSome([...new Set(own.flatMap(({ changes = [] }) => changes.map(({ path }) => path)))], 3);
    const note = fields && `the controller's ${write.verb} of ${first.key} changed only ${fields}`;
    return { matters: formatWrite(write), note };
  }
  const usual = control?.steps.at(-1)?.writes.filter(isAbout) ?? [];
  const countIn = (writes: ControllerWrite[], write: ControllerWrite) =>
    writes.filter((one) => formatWrite(one) === formatWrite(write)).length;
  const lost = usual.find((write) => countIn(own, write) < countIn(usual, write));
  if (lost) return { matters: formatWrite(lost), note: `the write that was lost: ${formatWrite(lost)}` };
  const added = own.find((write) => countIn(own, write) > countIn(usual, write));
  return added ? { matters: formatWrite(added), note: `the write too many: ${formatWrite(added)}` } : {};
}

function moreNotes({
  differences: [first],
  outcome,
  expected,
  isMissedWakeUp,
  lastedMs,
}: Confirmed): (string | undefined)[] {
  const last = outcome.steps.at(-1);
  const error = last && expected && first.type !== "refused" ? newErrorIn(last, expected) : undefined;
  return [
    error && `the controller logs: ${shorten(error, maxShown * 2)}`,
    isMissedWakeUp
      ? `a missed wake-up: nothing changed for ${formatDuration(lastedMs ?? 0)}, and touching the resource mends it`
      : undefined,
    first.arguable && `arguable, since ${first.arguable}`,
  ];
}

function runOf(title: string, { steps }: WorkloadOutcome, matters?: string): ExploredRun {
  return {
    title,
    steps: steps.map(({ script, writes, faults }, i) => {
      const lines: ExploredWrite[] = [];
      const all = [...writes.filter((one) => one.isEffective || one.code >= 400 || one.code === 0), ...faults].sort(
        (a, b) => a.ms - b.ms,
      );
      for (const one of all) {
        const ms = Math.round(one.ms);
        if ("text" in one) {
          lines.push({ ms, text: one.text, isFault: true });
          continue;
        }
        const { code, message, changes } = one;
        const text = formatWrite(one);
        const previous = lines.at(-1);
        if (previous?.text === text && previous.code === code && !one.isEffective)
          previous.count = (previous.count ?? 1) + 1;
        else
          lines.push({
            ms,
            text,
            code,
            message,
            changes: changes?.slice(0, 8),
            matters: (text === matters && i === steps.length - 1) || undefined,
          });
      }
      return { name: script.name, writes: lines.slice(0, maxWrites) };
    }),
  };
}
