// Finds the cases in a suite's test folders. Finding none is a failure, since it would pass without testing.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import picomatch from "picomatch/posix.js";
import { messageOf, type Source, UserError } from "../../data/errors.ts";
import { shellJoin } from "../../data/shell.ts";
import { didYouMean } from "../../data/spelling.ts";
import { stateDirectory } from "../../data/state.ts";
import { listSome } from "../../data/words.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { loadCase } from "./case.ts";
import { isFolder, listFolder, type Reader } from "./documents.ts";
import { parseFileName } from "./file-names.ts";
import { exactly, nameFilter } from "./name-filter.ts";
import type { Settings } from "./settings.ts";
import { builtinOperator, locateTestDir } from "./test-dirs.ts";

const allowEmpty = "pass --pass-with-no-tests to allow that";

export async function findCases(settings: Settings, reader: Reader): Promise<CaseEntry[]> {
  const { fields } = settings;
  const isIgnored = ignoreRule(settings);
  const entries: CaseEntry[] = [];
  const seen = new Set<string>();
  for (const [i, given] of (fields.testDirs ?? []).entries()) {
    if (seen.has(resolve(given))) continue;
    seen.add(resolve(given));
    const source = settings.at("testDirs", i);
    if (given === builtinOperator) {
      entries.push(...(await import("./builtin/operator.ts")).operatorCases(settings, reader.warn));
      continue;
    }
    const { folder, group } = await locateTestDir(given, reader.signal, source);
    for (const name of casesIn(folder, group, settings, reader, source)) {
      const directory = join(folder, name);
      entries.push({
        name,
        group,
        directory,
        namespace: { name: fields.namespace || undefined, prefix: "kuttl" },
        load: (namespace, warn) =>
          loadCase({ settings, directory, namespace, files: [], warn, signal: reader.signal }, isIgnored),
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
  if (chosen.every(({ skip }) => skip) && !settings.passWithNoTests)
    throw new UserError(`every case is excluded; ${allowEmpty}`);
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

function casesIn(folder: string, group: string, settings: Settings, { warn }: Reader, source?: Source): string[] {
  requireFolder(folder, source);
  const contents = listFolder(folder, source).filter(({ name }) => name !== stateDirectory && name !== ".git");
  const names = contents.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  for (const { name } of contents.filter((entry) => entry.isSymbolicLink())) {
    const file = join(folder, name);
    if (existsSync(file) && statSync(file).isDirectory())
      warn("a link to a folder is not a case, as in kuttl", { file });
  }
  const holdsSteps = (directory: string) =>
    listFolder(directory).some(({ name }) => parseFileName(name)?.index !== undefined);
  const hasStepFiles = contents.some((entry) => !entry.isDirectory() && parseFileName(entry.name)?.index !== undefined);
  const isCaseItself = hasStepFiles && !names.some((name) => holdsSteps(join(folder, name)));
  if (settings.passWithNoTests) return isCaseItself ? [] : names;
  if (isCaseItself) {
    const parent = /(^|\/)\.{1,2}\/*$/.test(folder) ? join(folder, "..") : dirname(folder);
    const command = shellJoin(["seatrial", "test", parent, "--test", exactly(basename(resolve(folder)))]);
    throw new UserError(`${group} holds step files but no cases; to run it as a case: ${command}`, source);
  }
  if (names.length === 0) throw new UserError(`${group} holds no cases, which are its folders; ${allowEmpty}`, source);
  return names;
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
