import { formatValue } from "../../data/values.ts";
import { describePanic } from "../../diagnose/causes/logged.ts";
import { BoundedMap } from "../../util/collections.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { podKind } from "../watching/kinds.ts";
import { type LogOrigin, PodLogs } from "../watching/pod-logs.ts";

// What Go and controller-runtime print when an operator crashes, even if it recovers.
const alarm = /^panic: |^fatal error: |Observed a panic|leader election lost|^WARNING: DATA RACE/;
const ownPanic = /^panic: |^fatal error: |Observed a panic/;
const ownCheck = {
  name: "no controller that the run started panics",
  heading: "a controller that the run started panicked",
  isAlwaysEnforced: true,
};
const pollMs = 200;
const maxMarked = 20;

export function logPatterns(context: BuiltInContext): BuiltIn {
  const { host, settings, recorder } = context;
  const matches = new BoundedMap<string, { times: number; first: string }>(1000);
  let polledAt = 0;

  const onLine = ({ title, lane, row, locator }: LogOrigin, line: string) => {
    const pattern = alarm.exec(line)?.[0] ?? settings.logPatterns.find((one) => one.matches(line))?.text;
    if (pattern === undefined) return;
    const [at, shown] = [context.now(), formatValue(line.trim())];
    // Excused lines are counted separately, so that they cannot hide a later line that is not excused.
    const key = `${title} ${pattern} ${context.isExcused(`${title} logged ${shown}`, at, locator)}`;
    const { times = 0, first = shown } = matches.get(key) ?? {};
    matches.set(key, { times: times + 1, first });
    if (times < maxMarked) {
      context.mark(at, { lane, subject: row, level: "error", reason: "PodLog", message: shown, locator });
    }
    const more = times > 0 ? `, and ${times} more like it` : "";
    recorder.finding({ key, message: `${title} logged ${first}${more}`, from: at, locator });
  };

  const pollControllers = () => {
    const logs = host.controllerLogsSince?.(polledAt) ?? [];
    polledAt = context.now();
    for (const { name, lines, isWhole } of logs) {
      if (!isWhole) context.inconclusive(`the controller ${name} printed faster than its log is read`);
      const source = { title: `the controller ${name}`, lane: "controllers", row: name, locator: { name } };
      for (const line of lines) if (!ownPanic.test(line)) onLine(source, line);
    }
    for (const activity of host.activities ?? []) {
      for (const panic of activity.log.errors.filter(({ isPanic }) => isPanic)) {
        const { from, to, namespace, text } = panic;
        const locator = { name: activity.title, ...(namespace && { namespace }) };
        const [message = ""] = describePanic(activity, panic).lines;
        recorder.finding({
          check: ownCheck.name,
          key: `${activity.title} ${from} ${text}`,
          message,
          from,
          to,
          locator,
        });
      }
    }
  };

  const pods = new PodLogs(context, onLine);
  return {
    checks: [
      { name: "no log has an alarming line", heading: "a log has an alarming line" },
      ...(host.activities ? [ownCheck] : []),
    ],
    startCollection() {
      context.watch(podKind, (update) => pods.onPod(update));
      if (!host.controllerLogsSince) return;
      context.every(pollMs, pollControllers);
      context.listen(({ type }) => type === "step-finished" && pollControllers());
    },
    collectData() {
      pollControllers();
      return pods.finish();
    },
    cleanup: () => pods.stop(),
  };
}
