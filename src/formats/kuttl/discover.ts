// Finds the cases in a suite's test folders. Finding none is a failure, since it would pass without testing.

import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import picomatch from "picomatch/posix.js";
import type { CaseEntry } from "../../plan/plan.ts";
import { noSteps } from "../../plan/plan.ts";
import type { TestDir } from "../../suites/locations.ts";
import { builtinOperator, locateTestDir } from "../../suites/locations.ts";
import { exactly, nameFilter } from "../../suites/name-filter.ts";
import { messageOf, type Source, UserError } from "../../util/errors.ts";
import { shellJoin } from "../../util/shell.ts";
import { didYouMean } from "../../util/spelling.ts";
import { listSome } from "../../util/words.ts";
import { Mentions } from "../common/mentions.ts";
import { parseStepName } from "../common/step-names.ts";
import { loadCase } from "./case.ts";
import type { CaseFolder } from "./case-folders.ts";
import { findCaseFolders } from "./case-folders.ts";
import { isFolder, listFolder, type Reader } from "./documents.ts";
import type { Settings } from "./settings.ts";
import type { FileRules } from "./step-files.ts";

const allowEmpty = "pass --pass-with-no-tests to allow that";

export async function findCases(settings: Settings, reader: Reader): Promise<CaseEntry[]> {
  const { fields } = settings;
  const isIgnored = ignoreRule(settings);
  const entries: CaseEntry[] = [];
  const seen = new Set<string>();
  const caseFolders = new Set<string>();
  for (const [i, given] of (fields.testDirs ?? []).entries()) {
    if (seen.has(resolve(given))) continue;
    seen.add(resolve(given));
    const source = settings.at("testDirs", i);
    if (given === builtinOperator) {
      entries.push(...(await import("../../suites/builtin/operator.ts")).operatorCases(settings));
      continue;
    }
    const { folder, group } = await locateTestDir(given, reader.signal, source);
    requireFolder(folder, source);
    const mentions = new Mentions(() => [
      folder,
      ...listFolder(folder)
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => join(folder, name)),
    ]);
    const rules = { isIgnored, mentions, attachmentSuffixes: Object.keys(settings.attachments ?? {}) };
    for (const { name, directory, isEmpty } of casesIn({ folder, group, source }, rules, caseFolders, settings)) {
      entries.push({
        name,
        group,
        directory,
        namespace: { name: fields.namespace || undefined, prefix: "kuttl" },
        skip: isEmpty ? noSteps : undefined,
        load: (namespace, warn) =>
          loadCase({ settings, directory, namespace, files: [], warn, signal: reader.signal }, rules),
      });
    }
  }
  return choose(entries, settings);
}

async function choose(entries: CaseEntry[], settings: Settings): Promise<CaseEntry[]> {
  let chosen = settings.filter ? await matching(entries, settings.filter, settings) : entries;
  if (settings.unit) chosen = await unitTests(chosen, settings);
  for (const pattern of settings.fields.exclude ?? []) {
    const excludes = await nameFilter(pattern);
    for (const entry of chosen) if (excludes(entry.name)) entry.skip ??= `excluded by ${pattern}`;
  }
  if (chosen.every(({ skip }) => skip) && !settings.passWithNoTests) {
    const isEmpty = chosen.every(({ skip }) => skip === noSteps);
    const reason = isEmpty
      ? "no case has a step, which is a file named like 00-install.yaml"
      : "every case is excluded";
    throw new UserError(`${reason}; ${allowEmpty}`);
  }
  return chosen;
}

async function unitTests(entries: CaseEntry[], settings: Settings): Promise<CaseEntry[]> {
  const chosen = [];
  for (const entry of entries) {
    // One that does not load may be marked, so it stays, to fail.
    const plan = await entry.load("unit", () => {}).catch(() => ({ isUnitTest: true }));
    if (plan.isUnitTest) chosen.push(entry);
  }
  if (chosen.length > 0 || settings.passWithNoTests) return chosen;
  throw new UserError(`no case has a TestStep with unitTest: true; ${allowEmpty}`);
}

async function matching(entries: CaseEntry[], filter: string, settings: Settings): Promise<CaseEntry[]> {
  const matches = await nameFilter(filter);
  const chosen = entries.filter(({ name }) => matches(name));
  if (chosen.length > 0 || settings.passWithNoTests) return chosen;
  const names = entries.map(({ name }) => name);
  const hint = didYouMean(basename(filter.replace(/^\^|\$$/g, "")), names) || `; the cases are ${listSome(names)}`;
  throw new UserError(`no case matches --test ${shellJoin([filter])}${hint}`);
}

function casesIn(
  { folder, group, source }: TestDir & { source?: Source },
  rules: FileRules,
  seen: Set<string>,
  settings: Settings,
): CaseFolder[] {
  const isRepeat =
    seen.size > 0 &&
    listFolder(folder).some(({ name }) => existsSync(join(folder, name)) && seen.has(realpathSync(join(folder, name))));
  const cases = findCaseFolders(folder, rules, seen);
  const loose = listFolder(folder).filter(
    (entry) => entry.isFile() && !rules.isIgnored(entry.name) && parseStepName(entry.name)?.digits !== undefined,
  );
  const isCaseItself = loose.length > 0 && cases.every(({ isEmpty }) => isEmpty);
  if (settings.passWithNoTests) return isCaseItself ? [] : cases;
  const check = loose.find(({ name }) => parseStepName(name)?.role !== "apply" && !rules.mentions.has(name));
  if (check && !isCaseItself) {
    const message = "this check is in no case; move it into a case's folder, or list it in ignoreFiles";
    throw new UserError(message, { file: join(folder, check.name), line: 1 });
  }
  if (isCaseItself) {
    const parent = /(^|\/)\.{1,2}\/*$/.test(folder) ? join(folder, "..") : dirname(folder);
    const command = shellJoin(["seatrial", "test", parent, "--test", exactly(basename(resolve(folder)))]);
    throw new UserError(`${group} holds step files but no cases; to run it as a case: ${command}`, source);
  }
  if (cases.length === 0 && !isRepeat)
    throw new UserError(`${group} holds no cases, which are its folders; ${allowEmpty}`, source);
  return cases;
}

function requireFolder(path: string, source?: Source): void {
  if (source && !existsSync(path) && existsSync(join(dirname(source.file), path))) {
    const advice = `paths in a config file start from the working directory, so run this from ${dirname(source.file)}`;
    throw new UserError(`there is no folder ${path}; ${advice}`, source);
  }
  if (!isFolder(path, source)) throw new UserError(`${path} is a file, where a folder of cases is needed`, source);
}

function ignoreRule({ fields, at }: Settings): (name: string) => boolean {
  // Go's patterns have only *, ? and [], so all else that picomatch knows is made literal.
  const options = { dot: true, nonegate: true, nobrace: true, noextglob: true, strictBrackets: true };
  const rules = (fields.ignoreFiles ?? ["README*"]).map((pattern, i) => {
    try {
      return pattern === "" ? () => false : picomatch(pattern.replace(/(?<!\\)[()|+"]/g, "\\$&"), options);
    } catch (error) {
      throw new UserError(
        `${JSON.stringify(pattern)} is not a file pattern: ${messageOf(error)}`,
        at("ignoreFiles", i),
      );
    }
  });
  return (name) => rules.some((matches) => matches(name));
}
