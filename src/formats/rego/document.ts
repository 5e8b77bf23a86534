// A test document as a list of things to do. All of it is read before any is done.
import { randomBytes, randomUUID } from "node:crypto";
import { type Module, packageOf, startOf } from "../../checks/rego/module.ts";
import { type Source, UserError, type Warn } from "../../data/errors.ts";
import { getKey, getPath, getString, isMap, type JsonMap } from "../../data/json.ts";
import { nameOf } from "../../data/objects.ts";
import { Failure, type Problem, problemsOf } from "../../data/problem.ts";
import { didYouMean } from "../../data/spelling.ts";
import type { Fixtures } from "./fixtures.ts";
import { type Fragment, readFragments, readObject, sourceOf, toModule, type WrittenObject } from "./fragments.ts";
import { mark } from "./marks.ts";

export interface ObjectPart {
  type: "update" | "delete";
  object: JsonMap;
  /** Replaces the default check of the server's reply. */
  check?: Module;
  source: Source;
  lines: Fragment["lines"];
}

export interface RegoPart {
  type: "rego";
  check: Module;
  source: Source;
  lines: Fragment["lines"];
}

export type Part = ObjectPart | RegoPart;

export interface Document {
  file: string;
  runId: string;
  parts: Part[];
}

const operations = ["update", "delete", "fixture"];
const specialKeys = ["$apply", "$check"];

export const checksOf = (parts: readonly Part[]): Module[] => parts.flatMap(({ check }) => check ?? []);

/** Throws a Failure with the mistake of each fragment. */
export function readDocument(file: string, fixtures: Fixtures, warn: Warn): Document {
  const { parts, problems } = readParts(file, fixtures, warn);
  if (problems.length > 0) throw new Failure(...problems);
  const runId = randomUUID();
  for (const part of parts) if (part.type !== "rego") mark(part.object, runId);
  return { file, runId, parts };
}

/** The fragments that are sound, and what is wrong with the others. */
export function readParts(file: string, fixtures: Fixtures, warn: Warn): { parts: Part[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const parts = readFragments(file).flatMap((fragment) => {
    try {
      const part = fragment.isRego ? toRegoPart(fragment) : toObjectPart(fragment, fixtures, warn);
      if (part?.check && packageOf(part.check)) {
        throw new UserError(
          "Rego in a document has no package line; shared code goes in --policies",
          startOf(part.check),
        );
      }
      return part ?? [];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      problems.push(...problemsOf(error));
      return [];
    }
  });
  if (parts.length + problems.length === 0) {
    problems.push({ message: "the document holds no object and no Rego, so it tests nothing", source: { file } });
  }
  return { parts, problems };
}

function toRegoPart(fragment: Fragment): RegoPart {
  return { type: "rego", check: toModule(fragment), source: sourceOf(fragment), lines: fragment.lines };
}

function toObjectPart(fragment: Fragment, fixtures: Fixtures, warn: Warn): ObjectPart | undefined {
  const written = readObject(fragment, warn);
  if (!written) return undefined;
  const { value, at } = written;
  for (const key of Object.keys(value).filter((one) => !specialKeys.includes(one))) {
    if (key.startsWith("$")) warn(`"${key}" is ignored${didYouMean(key, specialKeys)}`, at(key));
  }
  for (const key of ["name", "namespace"]) {
    if (typeof (getPath(value, "metadata", key) ?? "") === "string") continue;
    throw new UserError(`metadata.${key} must be text; put it in quotes`, at("metadata", key));
  }
  const operation = operationOf(written);
  const full = operation === "fixture" ? fixtureFor(written, fixtures, warn) : value;
  const object = Object.fromEntries(Object.entries(full).filter(([key]) => !key.startsWith("$")));
  const prefix = getString(object, "metadata", "generateName");
  // Named here, so that a request that has to be sent again cannot make a second one.
  if (operation !== "delete" && prefix && !nameOf(object) && isMap(object.metadata)) {
    object.metadata.name = `${prefix.slice(0, 55)}${randomBytes(4).toString("hex")}`;
  }
  const type = operation === "delete" ? "delete" : "update";
  return { type, object, check: checkOf(written, fragment), source: at(), lines: fragment.lines };
}

function operationOf({ value, at }: WrittenObject): string {
  const { $apply: given = "update" } = value;
  if (isMap(given) || given === null) return "fixture";
  if (typeof given === "string" && operations.includes(given)) return given;
  const hint = typeof given === "string" ? didYouMean(given, operations) : "";
  throw new UserError(`$apply must be update, delete, fixture or {fixture: {as: NAME}}${hint}`, at("$apply"));
}

function fixtureFor(stub: WrittenObject, fixtures: Fixtures, warn: Warn): JsonMap {
  const { value, at } = stub;
  const warnOfOthers = (path: string[], known: string[], why = "") => {
    const map = getPath(value, ...path);
    for (const key of isMap(map) ? Object.keys(map) : []) {
      if (known.includes(key) || key.startsWith("$")) continue;
      warn(`"${key}" is ignored${why || didYouMean(key, known)}`, at(...path, key));
    }
  };
  warnOfOthers(["$apply"], ["fixture"]);
  warnOfOthers(["$apply", "fixture"], ["as"]);
  const replaced = ", since the fixture replaces the whole object; patch it in the next fragment";
  warnOfOthers([], ["apiVersion", "kind", "metadata"], replaced);
  warnOfOthers(["metadata"], ["name", "namespace"], replaced);
  const options = getPath(value, "$apply", "fixture") ?? {};
  const as = getKey(options, "as") ?? undefined;
  if (!isMap(options) || (as !== undefined && typeof as !== "string")) {
    throw new UserError(
      "to rename a fixture, write $apply: {fixture: {as: NAME}}, with the name as text",
      at("$apply"),
    );
  }
  return fixtures.use(stub, as);
}

function checkOf({ value, at }: WrittenObject, fragment: Fragment): Module | undefined {
  if (!("$check" in value)) return undefined;
  const { file, line = 1 } = at("$check");
  const text = value.$check;
  if (typeof text !== "string") throw new UserError("$check must be Rego, as text; start it with |", { file, line });
  const isLiteral = /\$check["']?\s*:\s*\|/.test(fragment.text.split("\n")[line - fragment.firstLine] ?? "");
  return { text, source: { file, line: isLiteral ? line + 1 : line }, isFolded: !isLiteral };
}
