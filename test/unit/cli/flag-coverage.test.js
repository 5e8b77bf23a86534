// A new flag needs a test that would fail if the flag were ignored. This only finds those that no test names at all.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { commands } from "../../../src/cli/commands.ts";
import { longName } from "../../../src/cli/flags/flag.ts";

const tests = new URL("../../", import.meta.url);

test("every flag is named in a test", () => {
  const code = readdirSync(tests, { recursive: true })
    .filter((name) => name.endsWith(".js"))
    .map((name) => readFileSync(new URL(name, tests), "utf8").replace(/^\s*(\/\/|\/?\*).*/gm, ""));
  const named = new Set(code.join("\n").match(/--[a-z][\w-]*/g));
  const flags = commands.flatMap(({ groups = {} }) =>
    Object.values(groups).flatMap(({ flags }) => Object.values(flags)),
  );
  expect(flags.length).toBeGreaterThan(100);
  expect([...new Set(flags.map(longName))].filter((name) => !named.has(name))).toEqual([]);
});
