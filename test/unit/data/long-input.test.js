// Each of these would take hours, or fail inside a regular expression, if its parser were not linear.
import { expect } from "vitest";
import { refuseCapturesAsCode } from "../../../src/console/definition/placeholders.ts";
import { knownKeys } from "../../../src/console/transports/known-hosts.ts";
import { parseLabels, parseSelector } from "../../../src/data/selector.ts";
import { test } from "../../support/cli.js";

const many = (text) => text.repeat(500_000);

test("a label selector", () => {
  expect(parseSelector(`${many("a,")}b in (x)`.slice(-400_000))({ a: "", b: "x" })).toBe(true);
  for (const text of [`a${many(" ")}?`, `a=${many(" ")}?`, `a in (${many("x,")}`, many("(")])
    expect(() => parseSelector(text)).toThrow("not a label selector");
  expect(parseLabels(`a=${many(" ")}?`)).toBeUndefined();
});

test("a local command of a dialogue", () => {
  expect(() => refuseCapturesAsCode(`${many("\n")}echo\n \${word}`, () => true)).toThrow("word");
});

test("a pattern in known_hosts", ({ project }) => {
  project.write({ hosts: `${many("a")} ssh-rsa AAAA\n${many("*.a")} ssh-rsa AAAA\nr?u*r ssh-ed25519 AAAA\n` });
  expect(knownKeys(project.path("hosts"), "router", 22).map(({ type }) => type)).toEqual(["ssh-ed25519"]);
});
