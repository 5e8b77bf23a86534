import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { shellJoin } from "../../../src/util/shell.ts";
import { awkwardText } from "../../support/property.js";

test("a real shell reads joined words back as they were", () => {
  const words = fc
    .sample(awkwardText, { seed: 1, numRuns: 500 })
    .map((text) => text.toWellFormed().replaceAll("\0", ""));
  const printed = execFileSync("sh", ["-c", `printf '%s\\0' ${shellJoin(words)}`], { encoding: "utf8" });
  expect(printed.split("\0").slice(0, -1)).toEqual(words);
});
