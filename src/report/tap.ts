// TAP version 13, with a test point for each case.
import { fullName, type RunState } from "../record/run-state.ts";
import { simulatedNotice } from "./problems.ts";
import { oneLine, printable } from "./text.ts";
import { monitorCases, runFailure, type TestCase, wholeCase } from "./tree.ts";

/** An unescaped # would start a directive, and `# TODO` turns a failure into a pass. */
export const tapDescription = (name: string) => oneLine(name).replace(/[\\#]/g, "\\$&");

export function tapReport(run: RunState): string {
  const points: Pick<TestCase, "name" | "failure" | "flakyFailure" | "skipped">[] = [...run.cases.values()].map(
    (state) => ({ ...wholeCase(state, "", run), name: fullName(state) }),
  );
  points.push(...monitorCases(run).map((point) => ({ ...point, name: `monitors/${point.name}` })));
  const failure = runFailure(run);
  if (failure) points.push({ name: "the suite", failure });
  const lines = points.flatMap(({ name, failure, flakyFailure, skipped }, i) => {
    const point = `${i + 1} - ${tapDescription(name)}`;
    if (flakyFailure) return [`ok ${point}`, "  ---", "  flaky: true", "  ..."];
    if (!failure) return `ok ${point}${skipped ? ` # SKIP ${oneLine(skipped.message)}` : ""}`;
    const fields = Object.entries({ message: failure.message, details: failure.text }).flatMap(([key, value]) =>
      value === undefined ? [] : `  ${key}: ${JSON.stringify(printable(value))}`,
    );
    return [`not ok ${point}`, "  ---", ...fields, "  ..."];
  });
  const notice = run.isSimulated ? [`# ${simulatedNotice}`] : [];
  return ["TAP version 13", `1..${points.length}`, ...notice, ...lines, ""].join("\n");
}
