import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { RunState } from "../../../src/record/run-state.ts";
import { junitReport } from "../../../src/report/junit.ts";
import { tapReport } from "../../../src/report/tap.ts";
import { printable } from "../../../src/report/text.ts";
import { reportTree } from "../../../src/report/tree.ts";
import { awkwardText, forAll } from "../../support/property.js";

function eventsOf(text, problems) {
  const status = problems.length > 0 ? "failed" : "passed";
  return [
    { type: "run-started", format: 1, id: "x", version: "0", name: text },
    { type: "cases-found", parallel: 1, cases: [{ id: 0, name: text, group: text, directory: text, rerun: text }] },
    { type: "case-started", case: 0, namespace: "n" },
    { type: "step-started", case: 0, role: "step", name: text, assertions: 1 },
    { type: "step-finished", case: 0, problems },
    { type: "case-finished", case: 0, status },
    { type: "from-a-later-release", case: 0 },
    { type: "run-finished", status, problems: [] },
  ];
}

function fold(events) {
  const run = new RunState();
  for (const [at, event] of events.entries()) run.apply({ at, ...event });
  return run;
}

const failedWith = (text) =>
  fold(eventsOf(text, [{ message: text, notes: [text], output: text, source: { file: text } }]));

test("any text gives well-formed XML with the same elements", () => {
  forAll(awkwardText, (text) => {
    const parser = new SaxesParser();
    const tags = [];
    parser.on("opentag", (tag) => tags.push(tag));
    parser.write(junitReport(reportTree(failedWith(text), "step"))).close();
    expect(tags.map(({ name }) => name)).toEqual(["testsuites", "testsuite", "testsuite", "testcase", "failure"]);
    expect(tags[2].attributes.name).toBe(printable(text));
  });
});

test("any text gives one TAP point, with no directive", () => {
  forAll(awkwardText, (text) => {
    const lines = tapReport(failedWith(text)).split("\n");
    expect(lines.filter((line) => /^\S/.test(line)).slice(2)).toEqual([
      expect.stringMatching(/^not ok 1 - ([^#\\]|\\[#\\])*$/),
    ]);
  });
});

test("printable text has no control characters, and keeps the rest", () => {
  forAll(awkwardText, (text) => !/(?![\t\n])\p{Cc}|\p{Cs}|\u202e/u.test(printable(text)));
  expect(printable("\x1b[31mé\t😀\x1b[0m\r\n10%\r100%\n")).toBe("é\t😀\n100%\n");
});

test.for(["step", "test"])("a run that is cut short anywhere does not pass, by %s", (granularity) => {
  const events = eventsOf("a", []);
  const failures = (length) => reportTree(fold(events.slice(0, length)), granularity).failures;
  expect(failures(events.length)).toBe(0);
  for (let length = 1; length < events.length; length++) {
    expect(failures(length)).toBeGreaterThan(0);
    // Jenkins, GitLab and Prow count testcases, and read nothing else.
    expect(junitReport(reportTree(fold(events.slice(0, length)), granularity))).toMatch(
      /<testcase [^>]*name="the run"[^>]*>\s*<failure/,
    );
    expect(tapReport(fold(events.slice(0, length)))).toMatch(/^not ok/m);
  }
});
