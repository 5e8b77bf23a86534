// A test document as a list of things to do. All of it is read before any is done.

import { randomBytes, randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { blankedCode, type Module, packageOf, startOf } from "../../checks/rego/module.ts";
import type { JsonPath } from "../../data/json.ts";
import { getKey, getMap, getPath, getString, isMap, type JsonMap } from "../../data/json.ts";
import { nameOf } from "../../data/objects.ts";
import { Failure, type Problem, problemsOf } from "../../data/problem.ts";
import { type Source, UserError, type Warn } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import type { Fixtures } from "./fixtures.ts";
import { type Fragment, readFragments, readObject, sourceOf, toModule, type WrittenObject } from "./fragments.ts";
import { checkIdentity, checkSpecialKeys, operations } from "./keys.ts";

export interface ObjectPart {
  type: "update" | "delete";
  object: JsonMap;
  sourceOf(path: JsonPath): Source;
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

export const checksOf = (parts: readonly Part[]): Module[] => parts.flatMap(({ check }) => check ?? []);

/** Throws a Failure with the mistake of each fragment. */
export function readDocument(file: string, fixtures: Fixtures, warn: Warn): Document {
  const { parts, problems } = readParts(file, fixtures, warn);
  if (problems.length > 0) throw new Failure(...problems);
  return { file, runId: randomUUID(), parts };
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

/** Gives nothing for imports alone. */
function toRegoPart(fragment: Fragment): RegoPart | undefined {
  if (/^(\s*import [\w. ]+\n)+$/.test(`${blankedCode(fragment).trim()}\n`)) return undefined;
  return { type: "rego", check: toModule(fragment), source: sourceOf(fragment), lines: fragment.lines };
}

function toObjectPart(fragment: Fragment, fixtures: Fixtures, warn: Warn): ObjectPart | undefined {
  const written = readObject(fragment);
  if (!written) return undefined;
  const { value, at } = written;
  checkSpecialKeys(written, warn);
  const operation = operationOf(written);
  checkIdentity(written, operation === "delete");
  const full = operation === "fixture" ? fixtureFor(written, fixtures) : value;
  const object = Object.fromEntries(Object.entries(full).filter(([key]) => !key.startsWith("$")));
  const prefix = getString(object, "metadata", "generateName");
  // Named here, so that a request that has to be sent again cannot make a second one.
  if (operation !== "delete" && prefix && !nameOf(object) && isMap(object.metadata)) {
    object.metadata.name = `${prefix.slice(0, 55)}${randomBytes(4).toString("hex")}`;
  }
  const type = operation === "delete" ? "delete" : "update";
  const sourceOf = operation === "fixture" ? fixtures.locate(written) : (path: JsonPath) => at(...path);
  return { type, object, sourceOf, check: checkOf(written, fragment), source: at(), lines: fragment.lines };
}

function operationOf({ value, at }: WrittenObject): string {
  const { $apply: given = "update" } = value;
  if (isMap(given) || given === null) return "fixture";
  if (typeof given === "string" && operations.includes(given)) return given;
  const hint = typeof given === "string" ? didYouMean(given, operations) : "";
  throw new UserError(`$apply must be update, delete, fixture or {fixture: {as: NAME}}${hint}`, at("$apply"));
}

function fixtureFor(stub: WrittenObject, fixtures: Fixtures): JsonMap {
  const { value, at } = stub;
  const othersAt = (path: string[], known: string[]) => {
    const map = getPath(value, ...path);
    return Object.keys(getMap(map)).flatMap((key) => (known.includes(key) ? [] : [[...path, key]]));
  };
  const options = getPath(value, "$apply", "fixture") ?? {};
  const as = getKey(options, "as");
  const [unknown] = [...othersAt(["$apply"], ["fixture"]), ...othersAt(["$apply", "fixture"], ["as"])];
  if (unknown) {
    throw new UserError(
      `$apply has no "${unknown.at(-1)}"; it is update, delete, fixture or {fixture: {as: NAME}}`,
      at(...unknown),
    );
  }
  if (!isMap(options) || (as !== undefined && (typeof as !== "string" || as === ""))) {
    throw new UserError(
      "to rename a fixture, write $apply: {fixture: {as: NAME}}, with the name as text",
      at("$apply"),
    );
  }
  const fixture = fixtures.use(stub, as);
  const [lost] = [
    ...othersAt([], ["apiVersion", "kind", "metadata"]),
    ...othersAt(["metadata"], ["name", "namespace"]),
  ].filter(
    (path) => !path[0]?.startsWith("$") && !isDeepStrictEqual(getPath(value, ...path), getPath(fixture, ...path)),
  );
  if (!lost) return fixture;
  const message = `the fixture replaces the whole object, and so "${lost.at(-1)}"; move it to a fragment of its own, as a patch`;
  throw new UserError(message, at(...lost));
}

function checkOf({ value, at }: WrittenObject, fragment: Fragment): Module | undefined {
  if (!("$check" in value)) return undefined;
  const { file, line = 1 } = at("$check");
  const text = value.$check;
  if (typeof text !== "string") throw new UserError("$check must be Rego, as text; start it with |", { file, line });
  const style = /\$check["']?\s*:\s*([|>])/.exec(fragment.text.split("\n")[line - fragment.firstLine] ?? "")?.[1];
  if (style === ">" && /(^|\s)#/.test(text)) {
    throw new UserError("> joins lines, so a comment would take in the Rego after it; write $check: |", { file, line });
  }
  const isLiteral = style === "|";
  return { text, source: { file, line: isLiteral ? line + 1 : line }, isFolded: !isLiteral, hasInput: true };
}
