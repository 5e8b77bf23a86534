// Measures `seatrial explore`. It exits with 1 if a run could not be made or a target is missed.
// Usage: node bench/explore.js [--bugs] [--correct RUNS] [FOLDER... [--expect FILE]]
//                              [--only NAME]... [--max-time 10m] [--seed 1] [--bin SEATRIAL] [--out DIR]
//   --bugs          Explores the Go operator with each bug of explore/bugs.js, and runs the case that is saved for it.
//                   A run stops at its first bug, unless --keep-going is given.
//   --correct RUNS  Explores the correct Go operator with that many seeds, from --seed on.
//   --samples-only  Leaves the Go operator's own cases out of both, which halves the plan.
//   FOLDER          Explores another operator, given its seatrial.yaml and sample.yaml. Operators dial pod addresses,
//                   so run this in a network namespace with no route out.
//   --expect FILE   JSON, by a folder's name: {"NAME": {"present": {"LABEL": "REGEX"}, "absent": {"LABEL": "REGEX"}}}.
//                   Each is matched against the lines of a finding as they are printed, whatever its category.
//   --suite         Checks that each bug builds and passes the operator's own suite.
//   --only NAME     Keeps only these bugs and folders.
// With none of these it runs --bugs --correct 10. It needs Go, and keeps builds in ~/.cache/seatrial-bench.
import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { parseArgs } from "node:util";
import { bugs } from "./explore/bugs.js";
import { failsTheRun, printFindings, printNotTested, totalsOf } from "./explore/findings.js";
import { projectWith, runsOf } from "./explore/runs.js";
import { bin, here, load, printTable } from "./support.js";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    bugs: { type: "boolean" },
    "keep-going": { type: "boolean" },
    "samples-only": { type: "boolean" },
    correct: { type: "string" },
    expect: { type: "string" },
    suite: { type: "boolean" },
    only: { type: "string", multiple: true },
    "max-time": { type: "string", default: "10m" },
    seed: { type: "string", default: "1" },
    bin: { type: "string", default: bin },
    out: { type: "string", default: here("../.seatrial/explore-bench") },
  },
});
if (!flags.bugs && !flags.correct && !flags.suite && positionals.length === 0)
  Object.assign(flags, { bugs: true, correct: flags.only ? undefined : "10" });
for (const name of ["seed", "correct"])
  if (!/^\d+$/.test(flags[name] ?? "0")) throw new Error(`--${name} takes a whole number`);

const folders = positionals.map((path) => ({ name: basename(resolve(path)), path: resolve(path) }));
const names = [...(flags.bugs || flags.suite ? bugs : []), ...folders].map(({ name }) => name);
const unknown = flags.only?.find((name) => !names.includes(name));
if (unknown) throw new Error(`no bug or folder is named ${unknown}; there are ${names.join(", ")}`);
const chosen = (list) => list.filter(({ name }) => flags.only?.includes(name) ?? true);

const expectations = Object.entries(flags.expect ? JSON.parse(readFileSync(flags.expect, "utf8")) : {}).flatMap(
  ([name, lists]) =>
    Object.entries(lists).flatMap(([expected, patterns]) => {
      if (expected !== "present" && expected !== "absent")
        throw new Error(`${flags.expect}: ${name} has "${expected}", not "present" or "absent"`);
      return Object.entries(patterns).map(([label, text]) => ({ name, label, expected, pattern: new RegExp(text) }));
    }),
);

const correct = { name: "correct", edits: [] };
const runs = runsOf({ bin: resolve(flags.bin), out: resolve(flags.out), maxTime: flags["max-time"] });
const workloads = flags["samples-only"] ? ["--sample", "config/samples"] : [];
const misses = [];

function printSection(title, rows) {
  if (rows.length === 0) return;
  console.log(`\n${title}:\n`);
  printTable(rows);
}

/** Gives nothing for a run that could not be made. */
function explore(name, project, args) {
  const result = runs.explore(name, project, args);
  if (!result.error) return result;
  misses.push(`${name} ${result.error}`);
}

function checkSuite() {
  const rows = [correct, ...chosen(bugs)].map((bug) => ({
    operator: bug.name,
    suite: runs.test(`${bug.name}.suite`, projectWith(bug), []),
  }));
  printSection("The operator's own suite", rows);
  for (const { operator, suite } of rows) if (suite !== "passed") misses.push(`the suite of ${operator} ${suite}`);
}

function scoreBug(bug) {
  const project = projectWith(bug);
  const result = explore(bug.name, project, [
    ...workloads,
    "--seed",
    flags.seed,
    ...(flags["keep-going"] ? [] : ["--fail-fast"]),
  ]);
  const findings = result?.findings ?? [];
  const matching = findings.filter(({ text }) => bug.pattern.test(text));
  const found = matching.find(failsTheRun);
  const others = findings.filter((finding) => finding !== found);
  printFindings(`${bug.name}, not counted`, others);

  const savedCaseOn = (label, operator) => runs.testSavedCase(`${bug.name}.${label}`, operator, found, project);
  const [withBug, without] = found ? [savedCaseOn("buggy", project), savedCaseOn("mended", projectWith(correct))] : [];
  if (found && (withBug !== "failed" || without !== "passed"))
    misses.push(`the case saved for ${bug.name} does not tell the two operators apart`);
  return {
    bug: bug.name,
    found: found ? "yes" : matching[0] ? `only as ${matching[0].category}` : "no",
    "after (s)": found?.seconds.toFixed(0) ?? "–",
    "its case, with the bug": withBug ?? "–",
    "without it": without ?? "–",
    "other findings": others.length,
  };
}

function measureBugs() {
  const rows = chosen(bugs).map(scoreBug);
  printSection("Injected bugs", rows);
  const found = rows.filter((row) => row.found === "yes").length;
  console.log(`\nFound ${found} of ${rows.length}.`);
  if (found < rows.length * 0.9) misses.push("fewer than 9 in 10 bugs were found");
}

function measureCorrect() {
  const rows = [];
  for (let index = 0; index < Number(flags.correct); index++) {
    const seed = String(Number(flags.seed) + index);
    const name = `correct-${seed}`;
    const result = explore(name, projectWith(correct), [...workloads, "--seed", seed]);
    if (!result) continue;
    printFindings(name, result.findings);
    printNotTested(name, result);
    rows.push({ seed, ...totalsOf(result) });
    if (result.findings.length > 0) misses.push(`${name} has findings`);
    if (result.summary.passed === 0) misses.push(`${name} passed no trial`);
    if (result.summary.medianTrialMs >= 3000) misses.push(`the median trial of ${name} took 3 s or more`);
  }
  printSection("The correct operator", rows);
}

function measureFolders() {
  const [rows, checks] = [[], []];
  for (const { name, path } of chosen(folders)) {
    const result = explore(name, path, ["--sample", "sample.yaml", "--seed", flags.seed]);
    if (!result) continue;
    printFindings(name, result.findings);
    printNotTested(name, result);
    rows.push({ operator: name, ...totalsOf(result) });
    for (const { label, expected, pattern } of expectations.filter((each) => each.name === name)) {
      const found = result.findings.find(({ text }) => pattern.test(text));
      // A run that had trials left may not have reached the one that would show it.
      const actual = found ? "present" : result.summary.left > 0 ? "not seen, with trials left" : "absent";
      const detail = found ? `${found.id} (${found.category}) after ${found.seconds.toFixed(0)} s` : "–";
      checks.push({ operator: name, finding: label, expected, actual, as: detail });
      if (actual !== expected) misses.push(`${label} of ${name} should be ${expected}, and is ${actual}`);
    }
  }
  printSection("Other operators", rows);
  printSection("Expected findings", checks);
}

if (flags.suite) checkSuite();
if (flags.bugs) measureBugs();
if (flags.correct) measureCorrect();
measureFolders();
console.log(`\nEach search had ${flags["max-time"]}, at ${load()}. The outputs are in ${flags.out}.`);
for (const miss of misses) console.log(`Missed: ${miss}.`);
process.exitCode = misses.length > 0 ? 1 : 0;
