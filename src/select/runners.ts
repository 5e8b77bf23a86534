// A list of tests as each runner takes it. Arguments are quoted for a POSIX shell, and none can pass for an option.

import { join, relative } from "node:path";
import type { Test } from "../history/model.ts";
import { shellJoin } from "../util/shell.ts";
import { ginkgo } from "./formats/ginkgo.ts";
import { go } from "./formats/go.ts";
import type { Runner, RunnerContext, RunnerName } from "./formats/runner.ts";

const escaped = (text: string) =>
  text.replace(/\p{Cc}/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
const idsOf = (tests: readonly Test[]) => tests.map(({ id }) => id);
const lines = (texts: string[]) => texts.map(escaped).join("\n");
/** Where a pattern cannot hold a character, a wildcard stands in: that may run more tests, never fewer. */
const pattern = (id: string) => id.replace(/^-|[,!#%\p{Cc}]/gu, "*");
/** Runners take paths from the working directory. */
function files(tests: readonly Test[], { checkout }: RunnerContext): string[] {
  const fromHere = (path: string) => (checkout.has(path) ? relative(".", join(checkout.root, path)) : path);
  return [...new Set(tests.map(({ id, path = id }) => fromHere(path).replace(/^(?=[-@])/, "./")))];
}

/** pytest runs nothing if one file is missing. Where none is here, this is not the project's checkout. */
function missingFiles({ checkout, candidates }: RunnerContext) {
  const isHere = ({ id, path = id }: Test) => checkout.has(path);
  const isCheckout = candidates.some(isHere);
  return (test: Test) => (isCheckout && !isHere(test) ? "whose files are not here" : undefined);
}

export const runners: Record<RunnerName, Runner> = {
  json: { format: (tests) => JSON.stringify(idsOf(tests), undefined, 2) },
  lines: { format: (tests) => lines(idsOf(tests)) },
  scalatest: { language: "jvm", format: (tests) => lines(tests.map(({ id }) => `TestFailed Some(${id}) ${id} None`)) },
  maven: {
    language: "jvm",
    format: (tests) =>
      shellJoin([`-Dtest=${tests.map(({ id }) => pattern(id))}`, "-Dsurefire.failIfNoSpecifiedTests=false"]),
  },
  gradle: { language: "jvm", format: (tests) => shellJoin(tests.flatMap(({ id }) => ["--tests", pattern(id)])) },
  pytest: { language: "python", refusal: missingFiles, format: (tests, context) => shellJoin(files(tests, context)) },
  go,
  ginkgo,
  vitest: { language: "script", format: (tests, context) => shellJoin(files(tests, context)) },
};
