// The failed tests in a job's log, under the ids that their reports would give them.
import { stripVTControlCharacters } from "node:util";
import { caseId } from "../cases.ts";
import { cleanPath } from "../change.ts";
import type { Test } from "../model.ts";

const maxLine = 2000;

const file = (path: string): Test => ({ id: cleanPath(path), path: cleanPath(path) });
const jvmClass = (name: string): Test => ({ id: name.replace(/\$.*/, "") });

/** The runners that name a failed test in one line. */
const lineForms: [RegExp, (name: string) => Test][] = [
  // pytest's summary, and its verbose progress.
  [/^(?:FAILED|ERROR) (\S+?\.py)(?:::|\s|$)/, file],
  [/^(\S+?\.py)::\S.* (?:FAILED|ERROR)\b/, file],
  // unittest.
  [
    /^(?:FAIL|ERROR)(?: \[[\d.]+s\])?: \w+ \(((?:[a-z_]\w*\.)+)[A-Z]/,
    (module) => file(`${module.slice(0, -1).replaceAll(".", "/")}.py`),
  ],
  // Vitest and Jest, with or without a project's name.
  [/^\s*FAIL\s+(?:\S+\s+)?(\S+\.[cm]?[jt]sx?)(?:\s|$)/, file],
  // Surefire and Failsafe.
  [/Tests run: \d+.*<<< (?:FAILURE|ERROR)! +--? in ([\w.$]+)/, jvmClass],
  [/^\w+\(([\w.$]+)\) +Time elapsed: .*<<< (?:FAILURE|ERROR)!/, jvmClass],
  // Gradle.
  [/^((?:\w+\.)*[A-Z][\w$]*) > .* FAILED$/, jvmClass],
];

export function failuresInLog(log: string): Test[] {
  const found: Test[] = [];
  let goTests: string[] = [];
  let inSbtList = false;
  const kuttlFolders = new Set<string>();
  for (const raw of log.split("\n")) {
    // Actions starts each line with the time.
    const line = stripVTControlCharacters(raw.slice(0, maxLine))
      .replace(/^\uFEFF?\d{4}-\S+Z (##\[\w+\])?/, "")
      .trimEnd();
    const matched = (pattern: RegExp) => pattern.exec(line)?.[1];

    const sbtSuite: string | undefined = inSbtList ? matched(/^\[error\]\s+([\w.$]+)$/) : undefined;
    if (sbtSuite) found.push(jvmClass(sbtSuite));
    inSbtList = sbtSuite !== undefined || /^\[error\] (Failed tests|Error during tests):/.test(line);

    const folder = matched(/ testsuite: (.+) has \d+ tests$/);
    if (folder) kuttlFolders.add(folder);
    if (!/FAIL|ERROR/.test(line)) continue;

    // kuttl's verdicts do not say which folder a case is in, so they are of use only when there is one.
    const kuttlCase = matched(/^\s*--- FAIL: kuttl\/harness\/([^\s/]+) /);
    const [group] = kuttlFolders;
    if (kuttlCase && group && kuttlFolders.size === 1) found.push(file(caseId({ group, name: kuttlCase })));

    // Go names the package after its tests.
    const goTest = matched(/^--- FAIL: ((?:Test|Example|Fuzz)[^\s/]*)/);
    if (goTest) goTests.push(goTest);
    const goPackage = matched(/^FAIL\s+(\S+)\s+[\d.]+s$/);
    if (goPackage) {
      found.push(...goTests.map((name) => ({ id: `${goPackage}.${name}` })));
      goTests = [];
    }
    const [, inPackage, gotestsumTest] = /^=== FAIL: (\S+) (Test[^\s/]*)/.exec(line) ?? [];
    if (gotestsumTest) found.push({ id: `${inPackage}.${gotestsumTest}` });

    for (const [pattern, toTest] of lineForms) {
      const name = matched(pattern);
      if (name) found.push(toTest(name));
    }
  }
  return [...new Map(found.map((test) => [test.id, test])).values()];
}
