// Finds the cases in a test folder.

import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { CaseEntry } from "../../plan/plan.ts";
import { allowEmpty, noSteps } from "../../plan/plan.ts";
import { orFail, type Source, UserError } from "../../util/errors.ts";
import { globMatcher } from "../../util/glob.ts";
import { exactly } from "../../util/regexp.ts";
import { shellJoin } from "../../util/shell.ts";
import type { Reader } from "../common/files.ts";
import { isFolder, listFolder } from "../common/files.ts";
import { Mentions } from "../common/mentions.ts";
import { parseStepName } from "../common/step-names.ts";
import { loadCase } from "./case.ts";
import type { CaseFolder } from "./case-folders.ts";
import { findCaseFolders } from "./case-folders.ts";
import type { Settings } from "./settings.ts";
import type { FileRules } from "./step-files.ts";

/** `group` is the folder as the user named it, and `source` is where. */
type Place = { folder: string; group: string; source?: Source };

/** `seen` holds the real paths of the cases found so far. */
export function findCases(place: Place, seen: Set<string>, settings: Settings, { signal }: Reader): CaseEntry[] {
  const { folder, group, source } = place;
  requireFolder(folder, source);
  const subfolders = () => listFolder(folder).flatMap((entry) => (entry.isDirectory() ? join(folder, entry.name) : []));
  const mentions = new Mentions(() => [folder, ...subfolders()]);
  const attachmentSuffixes = Object.keys(settings.attachments ?? {});
  const rules = { isIgnored: ignoreRule(settings), mentions, attachmentSuffixes };
  return casesIn(place, rules, seen, settings).map(({ name, directory, isEmpty }) => ({
    name,
    group,
    directory,
    namespace: { name: settings.fields.namespace || undefined, prefix: "kuttl" },
    skip: isEmpty ? noSteps : undefined,
    load: (namespace, warn) => loadCase({ settings, directory, namespace, files: [], warn, signal }, rules),
  }));
}

function casesIn(
  { folder, group, source }: Place,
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
  const rules = (fields.ignoreFiles ?? ["README*"]).map((pattern, i) => {
    const compile = () => globMatcher(pattern, { strictBrackets: true });
    return orFail(`${JSON.stringify(pattern)} is not a file pattern`, compile, at("ignoreFiles", i));
  });
  return (name) => rules.some((matches) => matches(name));
}
