import { execFileSync } from "node:child_process";
import { readHistory } from "../../../src/history/read.ts";

export const jsonLines = (items) => items.map((item) => `${JSON.stringify(item)}\n`).join("");

/** The files of an exchange folder, for `project.write`. */
export function exchange(folder, parts) {
  return Object.fromEntries(
    Object.entries(parts).map(([part, lines]) => [`${folder}/${part}.jsonl`, jsonLines(lines)]),
  );
}

/** A Surefire report of classes, each of which is `passed`, `failed` or `flaky`. */
export function surefire(outcomes, timestamp = "2024-05-01T10:00:00") {
  const marks = { passed: "", failed: "<failure/>", flaky: "<flakyFailure/>" };
  const cases = Object.entries(outcomes).map(
    ([name, outcome]) => `<testcase classname="${name}" name="works" time="1.5">${marks[outcome]}</testcase>`,
  );
  return `<?xml version="1.0"?>\n<testsuite name="all" timestamp="${timestamp}">\n${cases.join("\n")}\n</testsuite>\n`;
}

export function git(project, ...args) {
  const settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgsign=false", "init.defaultBranch=main"];
  const options = { cwd: project.directory, encoding: "utf8", stdio: "pipe" };
  return execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], options).trim();
}

export function commit(project, files) {
  if (!project.has(".git")) git(project, "init");
  project.write(files);
  git(project, "add", "--all");
  git(project, "commit", "--allow-empty", "--message", "change");
  return git(project, "rev-parse", "HEAD");
}

/** A project's runs, with names in place of numbers. */
export function storedRuns(project, file = ".seatrial/history.db") {
  const { tests, runs } = readHistory(project.path(file));
  const named = (some) => some && Array.from(some, (test) => tests[test].id).sort();
  return runs.map((run) => ({
    ...run,
    paths: run.files?.map(({ path }) => path),
    failed: named(run.failed),
    flaky: named(run.flaky),
    ran: named(run.ran),
  }));
}

/** A JVM class that uses one class by its name and others in a descriptor. */
export function classFile(name, used, descriptor) {
  const short = (number) => [number >> 8, number & 255];
  const text = (value) => [1, ...short(value.length), ...Buffer.from(value)];
  const long = [5, ...new Array(8).fill(0)];
  const pool = [text(name), [7, 0, 1], long, text(used), [7, 0, 5], text(descriptor)];
  return Uint8Array.from([0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 61, ...short(8), ...pool.flat(), 0, 1, 0, 2]);
}
