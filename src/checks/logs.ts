import type { AsyncCheck } from "../plan/checks.ts";
import type { LogSource } from "../plan/runtime.ts";
import type { Source } from "../util/errors.ts";
import type { TextJudge } from "./text.ts";

const linesShown = 20;
const maxShown = 64 * 1024;

/** Judges the logs of all that `from` names as one text. Having no log at all satisfies nothing. */
export function logsHold(from: LogSource, judge: TextJudge, source: Source, isAbsence: boolean): AsyncCheck {
  return {
    type: "async",
    source,
    isVolatile: true,
    isAbsence,
    async run(runtime) {
      const { name, text } = await runtime.logs(from);
      const output = text.trimEnd().slice(-maxShown).split("\n").slice(-linesShown).join("\n") || undefined;
      const faults = judge(text);
      const problem = { message: `the log of ${name} ${faults.join(", and ")}`, source, output };
      return { problems: faults.length === 0 ? [] : [problem] };
    },
  };
}
