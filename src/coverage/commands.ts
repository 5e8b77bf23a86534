// The status fields that a command reads, as far as its text shows: `kubectl wait`, and paths for jsonpath or jq.

import type { JsonPath } from "../data/json.ts";

/** `names` are those that kubectl knows the kind by. A line counts only if it has one of them. */
export function statusPathsIn(text: string, names: string[]): JsonPath[] {
  const lines = text.replace(/\\\r?\n/g, " ").split("\n");
  return lines.flatMap((line) => {
    const words = line.toLowerCase().split(/[\s'"]+/);
    const isAboutKind = words.some((word) => names.includes(word.split(/[./]/, 1)[0] ?? ""));
    if (!isAboutKind || line.trimStart().startsWith("#")) return [];
    // What is between brackets picks items, and does not change which field is meant.
    const paths = line.replace(/\[[^\]]*\]/g, "").match(/(?<=\.)status(\.\w+)+/g) ?? [];
    const awaited = /--for[= ]['"]?condition=/.test(line) ? ["status.conditions.type", "status.conditions.status"] : [];
    return [...paths, ...awaited].map((path) => path.split("."));
  });
}
