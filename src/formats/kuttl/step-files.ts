// Sorts the entries of a case's folder into steps. A file that may hold a check is never passed over in silence.

import type { Dirent } from "node:fs";
import { basename, dirname, join } from "node:path";
import { getOrInsert } from "../../util/collections.ts";
import { UserError } from "../../util/errors.ts";
import { leadsToFolder, listFolder } from "../common/files.ts";
import { fileMatches, holdsObjects, Mentions } from "../common/mentions.ts";
import type { StepName } from "../common/step-names.ts";
import { isNamedAsCheck, isPutAside, parseStepName, roleOf } from "../common/step-names.ts";

export interface StepFile extends StepName {
  path: string;
}

export interface CaseFiles {
  /** In the order that they run, each with its files in the order that they load. */
  steps: Map<number, StepFile[]>;
  /** Numbered files of other formats. */
  attachments: { path: string; index: number; title: string; suffix: string }[];
  /** About the first file that looks meant as a step, but cannot be one. */
  refusal?: UserError;
}

export interface FileRules {
  isIgnored(name: string): boolean;
  attachmentSuffixes: string[];
  /** What the suite's other cases name. */
  mentions: Mentions;
}

const kuttlPattern = /^(?:(\d+)-)?([^-.]+(?:-[^.]+)?)((?:\.gotmpl)?\.yaml)?$/;
const harnessDocument = /^\W*kind"?:\s*["']?Test(Assert|Step)\b/m;

/** The names that kuttl reads. */
function parseKuttlName(name: string): StepName | undefined {
  const [, digits, title, ending = ""] = kuttlPattern.exec(name) ?? [];
  if (title === undefined || Number(digits) >= 2 ** 31) return undefined;
  return { digits, role: roleOf(title), title, isTemplate: ending.startsWith(".gotmpl") };
}

export function findStepFiles(directory: string, rules: FileRules): CaseFiles {
  const found: CaseFiles = { steps: new Map(), attachments: [] };
  const entries = listFolder(directory).filter(({ name }) => !rules.isIgnored(name));
  const own = new Mentions(() => [directory]);
  const isData = (name: string) => {
    const path = join(directory, name);
    const folder = basename(directory);
    return (
      own.has(name, path) || rules.mentions.has(`${folder}/${name}`, path) || rules.mentions.has(`../${folder}`, path)
    );
  };
  const add = (step: StepName, entry: Dirent) => {
    const path = join(directory, entry.name);
    const files = leadsToFolder(entry, directory) ? filesOfStepFolder(path, rules) : [{ ...step, path }];
    const known = getOrInsert(found.steps, Number(step.digits), () => []);
    known.push(...files.map((file) => ({ ...file, digits: step.digits })));
  };
  for (const entry of entries) {
    const { name } = entry;
    const path = join(directory, name);
    try {
      const exact = parseKuttlName(name);
      const attachment = attachmentOf(path, rules);
      if (leadsToFolder(entry, directory) && holdsSeveralSteps(path)) continue;
      if (exact?.digits !== undefined) add(exact, entry);
      else if (isPutAside(name)) continue;
      else if (attachment) {
        if (!isDataFor(attachment.suffix, path, () => isData(name))) found.attachments.push(attachment);
      } else if (leadsToFolder(entry, directory)) {
        const step = parseStepName(`${name}.yaml`);
        const holdsCheck = () => listFolder(path).some((file) => roleOf(file.name) !== "apply");
        if (step?.digits !== undefined && holdsCheck() && !isData(name)) add(step, entry);
      } else {
        const step = parseStepName(name);
        if (step?.digits === undefined) requireNoStep(path, entries, () => isData(name));
        // A mention may be only a message, so it does not keep a check from being made.
        else if (step.role !== "apply" || (holdsObjects(path) && !isData(name))) add(step, entry);
      }
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      found.refusal ??= error;
    }
  }
  return { ...found, steps: new Map([...found.steps].sort(([a], [b]) => a - b)) };
}

function attachmentOf(path: string, { attachmentSuffixes }: FileRules): CaseFiles["attachments"][number] | undefined {
  const name = basename(path).replace(/\.yml$/i, ".yaml");
  const suffix = attachmentSuffixes.find((ending) => name.toLowerCase().endsWith(ending));
  const [, digits, title = ""] = (suffix && /^(\d+)[-_. ]*(.*)$/s.exec(name.slice(0, -suffix.length))) || [];
  return suffix && digits !== undefined ? { path, index: Number(digits), title, suffix } : undefined;
}

/** A suite for a policy engine hands policies to its commands. Such a file has none of the rules that we run. */
function isDataFor(suffix: string, path: string, isMentioned: () => boolean): boolean {
  if (suffix !== ".rego" || !fileMatches(path, /^\s*package\s/m)) return false;
  return !fileMatches(path, /^\s*(default\s+)?(err|fatal|skip|check)/im) && isMentioned();
}

/** For a file that cannot be a step as it is named. */
function requireNoStep(path: string, siblings: Dirent[], isMentioned: () => boolean): void {
  const name = basename(path);
  const [, digits, title = "", template = "", ending = ""] =
    /^(\d+)?[-_. ]*([^.]*)(\.gotmpl|\.console)?(.*)$/is.exec(name) ?? [];
  const isRego = /\.rego\b/i.test(ending);
  const isOurs =
    fileMatches(path, harnessDocument) ||
    template.toLowerCase() === ".console" ||
    (isRego && !fileMatches(path, /^\s*package\s/m));
  const isMeant =
    isOurs ||
    (digits === undefined
      ? /^(assert|errors)/i.test(title) && holdsObjects(path)
      : isNamedAsCheck(title) || isRego || holdsObjects(path));
  // A template or a copy may lie beside the file that was made from it.
  const isSource = siblings.some((other) => other.name !== name && name.startsWith(`${other.name}.`));
  if (!isMeant || isSource || isMentioned()) return;
  const index = digits?.slice(0, 9) ?? /\d+$/.exec(title)?.[0] ?? "00";
  const stem = (digits === undefined ? title.replace(/[-_]?\d+$/, "") : title) || "step";
  const meant = `${index}-${stem}${template.toLowerCase()}${isRego ? ".rego" : ".yaml"}`;
  const advice = /^\.(sh|bash|py)$/i.test(ending) ? "run it from a TestAssert's commands" : `rename it ${meant}`;
  throw new UserError(
    `this file looks like part of a step, but nothing uses it; ${advice}, or list it in ignoreFiles`,
    { file: path, line: 1 },
  );
}

/** Then a numbered folder is a case in a group. As one step, its checks would all have to hold at once. */
function holdsSeveralSteps(folder: string): boolean {
  const beside = listFolder(dirname(folder)).some((entry) => entry.isFile() && /^\d/.test(entry.name));
  return !beside && new Set(listFolder(folder).flatMap(({ name }) => parseStepName(name)?.digits ?? [])).size > 1;
}

function filesOfStepFolder(directory: string, { isIgnored }: FileRules): StepFile[] {
  return listFolder(directory)
    .filter(({ name }) => !isIgnored(name) && !name.startsWith("."))
    .map((entry) => {
      const path = join(directory, entry.name);
      const step = parseKuttlName(entry.name) ?? parseStepName(entry.name);
      if (leadsToFolder(entry, directory))
        throw new UserError("a step's folder cannot hold another folder", { file: path });
      if (step) return { ...step, path };
      throw new UserError("a step's folder may hold only files named like apply.yaml, assert.yaml or errors.yaml", {
        file: path,
      });
    });
}

export const hasSteps = ({ steps, attachments }: CaseFiles): boolean => steps.size + attachments.length > 0;

/** Numbered manifests alone may be fixtures. With a check or a TestStep among them, they are a case. */
export function holdsTest({ steps, attachments }: CaseFiles): boolean {
  const marksACase = ({ role, path }: StepFile) => role !== "apply" || fileMatches(path, harnessDocument);
  return attachments.length > 0 || [...steps.values()].flat().some(marksACase);
}
