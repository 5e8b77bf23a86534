// Where the parts of a document are in its file, as plain data.
import type { Source } from "../util/errors.ts";
import { formatPath, type Json, type JsonPath } from "./json.ts";

export interface Positions {
  file: string;
  /** By path. */
  lines: Record<string, number | undefined>;
}

export type Locate = (...path: JsonPath) => Source | undefined;

export function positionsOf(value: Json, sourceOf: (path: JsonPath) => Source): Positions {
  const pathsIn = (part: Json, path: JsonPath): JsonPath[] => {
    if (typeof part !== "object" || part === null) return [path];
    const entries = Array.isArray(part) ? [...part.entries()] : Object.entries(part);
    return [path, ...entries.flatMap(([key, inner]) => pathsIn(inner, [...path, key]))];
  };
  const lines = pathsIn(value, []).map((path) => [formatPath(path), sourceOf(path).line]);
  return { file: sourceOf([]).file, lines: Object.fromEntries(lines) };
}

/** A missing part is located at the nearest one that holds it. A missing top-level field is not from the file. */
export function locator(positions: Positions | undefined, ...prefix: JsonPath): Locate {
  return (...rest) => {
    for (let path = [...prefix, ...rest]; positions && path.length > 0; path = path.slice(0, -1)) {
      const line = positions.lines[formatPath(path)];
      if (line !== undefined) return { file: positions.file, line };
    }
    return undefined;
  };
}
