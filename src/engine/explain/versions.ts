// The versions of objects that a wait saw, from which a failure tells how each field got its value.

import { formatPath, getPath, type JsonMap, type JsonPath } from "../../data/json.ts";
import { managerOf } from "../../data/managers.ts";
import { formatQuery, queryFor, versionOf } from "../../data/objects.ts";
import type { FieldHistory, Problem } from "../../data/problem.ts";
import { formatField } from "../../data/values.ts";
import { now } from "../../util/clock.ts";

const maxObjects = 500;
const maxVersions = 100;
const maxFields = 12;

export class Versions {
  readonly #byObject = new Map<string, { at: number; object: JsonMap }[]>();

  constructor(private readonly since: number) {}

  see(object: JsonMap): void {
    const key = formatQuery(queryFor(object));
    const versions = this.#byObject.get(key) ?? [];
    if (versions.length === 0 && this.#byObject.size >= maxObjects) return;
    const version = versionOf(object);
    // A read and a watch may both bring the same one.
    if (version !== undefined && versions.some((seen) => versionOf(seen.object) === version)) return;
    versions.push({ at: now(), object });
    if (versions.length > maxVersions) versions.splice(1, 1);
    this.#byObject.set(key, versions);
  }

  historyOf({ object, differences = [], fields = [] }: Problem): FieldHistory[] | undefined {
    const versions = object && this.#byObject.get(formatQuery(object));
    if (!versions) return undefined;
    const isScalar = (path: JsonPath) => versions.every((seen) => typeof getPath(seen.object, ...path) !== "object");
    const paths = [...differences.map(({ path }) => path), ...fields.filter(isScalar)];
    const distinct = [...new Map(paths.map((path) => [formatPath(path), path])).values()];
    return distinct.slice(0, maxFields).map((path) => {
      const values = versions.map((seen) => ({
        afterMs: Math.round(seen.at - this.since),
        value: formatField(object, path, getPath(seen.object, ...path)),
        manager: managerOf(seen.object, path),
      }));
      return { path, values: values.filter(({ value }, i) => value !== values[i - 1]?.value) };
    });
  }
}
