// The files of a finding's case.

import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { JsonMap } from "../../data/json.ts";
import { extendedVersion } from "../../formats/kuttl/documents.ts";
import { writeYaml } from "../../languages/yaml/write.ts";
import type { Fault } from "../../plan/faults.ts";
import { orFail } from "../../util/errors.ts";
import { withoutUndefined } from "../../util/fields.ts";
import { decodeText } from "../../util/text.ts";
import { isRewind } from "../run/case.ts";
import { namespaceToken } from "../state/fields.ts";
import type { Script } from "../state/outcome.ts";
import type { Assertions } from "./assertions.ts";

/** By the path within the case's folder. */
export type SavedFiles = Map<string, { content: string | Buffer; mode?: number }>;

export interface CaseParts {
  /** As in an experiment: a rewind follows its step. */
  fault?: { step: number; fault: Fault };
  assertions: Assertions;
  settledMs: number;
}

const header = (kind: string) => ({ apiVersion: extendedVersion, kind });
const seconds = (ms: number) => `${Math.ceil(ms / 1000)}s`;
const twoDigits = (number: number) => String(number).padStart(2, "0");

function addFile(files: SavedFiles, name: string, documents: JsonMap[]): void {
  if (documents.length === 0) return;
  const text = documents.map((document) => `${writeYaml(document).trimEnd()}\n`).join("---\n");
  if (!text.includes(namespaceToken)) return void files.set(`${name}.yaml`, { content: text });
  const template = text.replaceAll("{{", '{{"{{"}}').replaceAll(namespaceToken, "{{ .Namespace }}");
  files.set(`${name}.gotmpl.yaml`, { content: template });
}

/** `numbers` has the number in each step's file names. */
function faultFields(fault: Fault, numbers: number[]): JsonMap {
  const { controller } = fault;
  const common = { do: fault.do, ...(controller && { controller }) };
  switch (fault.do) {
    case "lag":
      return { ...common, kinds: fault.kinds, for: seconds(fault.forMs) };
    case "hide":
      return { ...common, kinds: fault.kinds };
    case "rewind":
      return {
        ...common,
        ...(fault.kinds && { kinds: fault.kinds }),
        [fault.to.moment]: numbers[fault.to.step] ?? 0,
        for: seconds(fault.forMs),
      };
    case "slow":
      return common;
    default:
      return { ...common, at: { ...fault.at } };
  }
}

/** `prefixes` start the names of each step's files. `suffix` keeps ours apart from a copied case's own. */
function addChecks(files: SavedFiles, given: string[], { fault, assertions, settledMs }: CaseParts, suffix = ""): void {
  const prefixes = isRewind(fault?.fault) ? [...given, twoDigits(Number(given.at(-1)) + 1)] : given;
  const last = prefixes.at(-1);
  const settled = { ...header("TestAssert"), settled: seconds(settledMs) };
  for (const prefix of prefixes.slice(0, -1)) addFile(files, `${prefix}-assert${suffix}`, [settled]);
  addFile(files, `${last}-assert${suffix}`, [{ ...settled, ...assertions.testAssert }, ...assertions.expected]);
  addFile(files, `${last}-errors${suffix}`, assertions.forbidden);
  if (fault)
    addFile(files, `${last}-fault${suffix}`, [
      { ...header("TestStep"), faults: [faultFields(fault.fault, prefixes.map(Number))] },
    ]);
}

export function scriptedFiles(scripts: Script[], parts: CaseParts): SavedFiles {
  const files: SavedFiles = new Map();
  const prefixes = scripts.map((_script, i) => twoDigits(i));
  for (const [i, { name, deletes, applies }] of scripts.entries()) {
    const entries = deletes.map(({ name: own, labels, ...query }) => ({
      ...withoutUndefined({ ...query, name: own, labels }),
      wait: false,
    }));
    const step = deletes.length > 0 ? [{ ...header("TestStep"), delete: entries } as JsonMap] : [];
    // A name such as `assert-ready` would make the file a check.
    const title = /^[a-z-]+$/.test(name) && !/assert|error|fault/.test(name) ? name : "step";
    addFile(files, `${prefixes[i]}-${title}`, [...step, ...applies]);
  }
  addChecks(files, prefixes, parts);
  return files;
}

/** The steps with those numbers of a kuttl case, to be kept in `destination`. */
export function copiedFiles(folder: string, destination: string, numbers: number[], parts: CaseParts): SavedFiles {
  const files: SavedFiles = new Map();
  const up = `${relative(destination, dirname(resolve(folder)))}/`;
  const prefixes = new Map<number, string>();
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    const digits = /^(\d+)[-_][^/]*\.(ya?ml|rego)$/i.exec(name)?.[1];
    if (!stats?.isFile() || (digits && !numbers.includes(Number(digits)))) continue;
    if (digits) prefixes.set(Number(digits), digits);
    const bytes = readFileSync(join(folder, name));
    // Paths that leave the folder must still lead where they did.
    const content = digits ? decodeText(bytes, name).replace(/(?<![\w./-])\.\.\//g, () => up) : bytes;
    files.set(name, { content, mode: stats.mode });
  }
  // It sorts before the step's own files, whose last TestAssert sets the rules for those that have none.
  addChecks(
    files,
    numbers.map((number) => prefixes.get(number) ?? twoDigits(number)),
    parts,
    "-0",
  );
  return files;
}

export function writeCase(folder: string, files: SavedFiles): void {
  for (const [name, { content, mode }] of files) {
    const path = join(folder, name);
    orFail(`cannot write ${path}`, () => {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content, { mode, flag: "wx" });
    });
  }
}
