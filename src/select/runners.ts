// A list of tests as each runner takes it. Arguments are quoted for a POSIX shell, and none can pass for an option.

import type { Test } from "../history/model.ts";
import { shellJoin } from "../util/shell.ts";
import type { Language } from "./paths.ts";

interface Runner {
  /** The only tests that it can run. */
  language?: Language;
  format(tests: readonly Test[]): string;
}

const escaped = (text: string) =>
  text.replace(/\p{Cc}/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
const idsOf = (tests: readonly Test[]) => tests.map(({ id }) => id);
const lines = (texts: string[]) => texts.map(escaped).join("\n");
/** Where a pattern cannot hold a character, a wildcard stands in: that may run more tests, never fewer. */
const pattern = (id: string) => id.replace(/^-|[,!#%\p{Cc}]/gu, "*");
const files = (tests: readonly Test[]) => [
  ...new Set(tests.map(({ id, path = id }) => path.replace(/^(?=[-@])/, "./"))),
];

function goArguments(tests: readonly Test[]): string[] {
  const split = tests.map(({ id }) => /^(?:(.*)\.)?([^.]*)$/s.exec(id) ?? []);
  const names = new Set(split.map(([, , name = ""]) => `^${name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}$`));
  const packages = new Set(split.map(([, name = "./..."]) => name.replace(/^(?=-)/, "./")));
  return ["-run", [...names].join("|"), ...packages];
}

export const runners = {
  json: { format: (tests) => JSON.stringify(idsOf(tests), undefined, 2) },
  lines: { format: (tests) => lines(idsOf(tests)) },
  scalatest: { language: "jvm", format: (tests) => lines(tests.map(({ id }) => `TestFailed Some(${id}) ${id} None`)) },
  maven: {
    language: "jvm",
    format: (tests) =>
      shellJoin([`-Dtest=${tests.map(({ id }) => pattern(id))}`, "-Dsurefire.failIfNoSpecifiedTests=false"]),
  },
  gradle: { language: "jvm", format: (tests) => shellJoin(tests.flatMap(({ id }) => ["--tests", pattern(id)])) },
  pytest: { language: "python", format: (tests) => shellJoin(files(tests)) },
  go: { language: "go", format: (tests) => shellJoin(goArguments(tests)) },
  vitest: { language: "script", format: (tests) => shellJoin(files(tests)) },
} satisfies Record<string, Runner>;

export type RunnerName = keyof typeof runners;

export const runnerNamed = (name: RunnerName): Runner => runners[name];
