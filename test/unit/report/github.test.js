// The limits are those of actions/runner: ExecutionContext.AddIssue, and CreateStepSummaryCommand.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { RunState } from "../../../src/record/run-state.ts";
import { gitHubReporter } from "../../../src/report/github-actions.ts";

/** Gives what the runner would keep of a run in which each of `size` cases fails with these problems. */
function keptByRunner(size, problems, { more = [], earlier = "" } = {}) {
  const ids = Array.from({ length: size }, (_, id) => id);
  const events = [
    { type: "run-started", format: 1, id: "x", version: "0", name: "n" },
    { type: "cases-found", cases: ids.map((id) => ({ id, name: `case-${id}.`, group: "g", rerun: "r" })) },
    ...ids.flatMap((id) => [
      { type: "case-started", case: id, namespace: "n" },
      { type: "step-started", case: id, role: "step", name: "0-a", assertions: 1 },
      { type: "step-finished", case: id, problems, explanation: { cause: `the cause of ${id}`, sections: [] } },
      { type: "case-finished", case: id, status: "failed" },
    ]),
    ...more,
    { type: "run-finished", status: "failed", problems: [] },
  ];
  const folder = mkdtempSync(join(tmpdir(), "summary-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "summary.md");
  writeFileSync(file, earlier);
  const [state, lines] = [new RunState(), []];
  const screen = { printCommand: (line) => lines.push(line) };
  const reporter = gitHubReporter(screen, expect.unreachable, { GITHUB_STEP_SUMMARY: file });
  reporter.onStart({ state, secrets: { hideIn: String } });
  for (const [at, event] of events.entries()) {
    state.apply({ at, ...event });
    reporter.onEvent({ at, ...event });
  }
  const kept = (level) =>
    lines
      .filter((line) => line.startsWith(`::${level} `))
      .slice(0, 10)
      .map((line) => /title=(.*?)::(.*)/.exec(line).slice(1).map(decodeURIComponent))
      .map(([title, text]) => ({ title, text: text.slice(0, 4096) }));
  const summary = readFileSync(file);
  return { errors: kept("error"), warnings: kept("warning"), summary: summary.length > 2 ** 20 ? "" : String(summary) };
}

const long = { message: "it failed", notes: ["é<".repeat(3000)] };
const namesIn = (text) => new Set(text.match(/case-\d+\./g));

test.for([1, 4, 10, 11, 40])("each of %i failures is named in an annotation, with its cause first", (size) => {
  const { errors } = keptByRunner(size, [long, long, long]);
  expect(namesIn(JSON.stringify(errors)).size).toBe(size);
  expect(errors[0].text).toMatch(/^cause: the cause of 0\nit failed\n.*…$/s);
  expect(errors).toHaveLength(Math.min(3 * size, 10));
  expect(errors.at(-1).title).toMatch(size > 10 ? `${size - 9} more failures` : "failed in step 0-a");
});

test("a monitor that fails the run is an error, and the last warning names those that do not fit", () => {
  const result = { type: "monitor-result", monitor: "m", name: "n", status: "failed", findings: [], reason: "why" };
  const warning = (_, line) => ({ type: "warning", message: `mind ${line}`, source: { file: "a.yaml", line } });
  const more = [{ ...result, enforced: true }, { ...result, monitor: "other" }, ...Array.from({ length: 12 }, warning)];
  const { errors, warnings } = keptByRunner(0, [], { more });
  expect(errors).toEqual([{ title: "monitor m: n", text: expect.stringContaining("why") }]);
  expect(warnings.at(-1)).toEqual({ title: "3 more warnings", text: expect.stringContaining("mind 11") });
});

test.for([
  [100, long, ""],
  [100, long, "x".repeat(1_000_000)],
  [2000, { message: "short" }, ""],
])("the summary fits, and lists all of %i failures with their causes", ([size, problem, earlier]) => {
  const { summary } = keptByRunner(size, [problem], { earlier });
  expect(namesIn(summary).size).toBe(size);
  expect(summary).toContain(`case-${size - 1}.: failed in step 0-a: the cause of ${size - 1}<`);
  expect(summary).toContain("<pre>cause: the cause of 0");
});

test("a summary with no room even for the names says how many it leaves out", () => {
  const { summary } = keptByRunner(100, [{ message: "short" }], { earlier: "x".repeat(2 ** 20 - 1000) });
  expect(summary).toContain(`and ${100 - namesIn(summary).size} more`);
});
