// Against the real opa.
import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { volatileFunctions } from "../../../src/checks/rego/outline.ts";
import { resultsOf } from "../../../src/checks/rego/results.ts";
import { guardian } from "../../../src/process/guardian.ts";
import { compile, listener, moduleOf, opa } from "./support.js";

async function resultsIn(program, module) {
  const results = [];
  for (const rule of program.testsOf(module).rules) {
    const { value, error } = await program.evaluate(rule, undefined, false);
    expect(error).toBeUndefined();
    results.push(...resultsOf(rule, value).map(({ severity, message }) => `${severity}: ${message}`));
  }
  return results;
}

const errorsOf = (checks, policies) =>
  compile(checks, policies).then(
    () => [],
    ({ problems }) => problems.map(({ source, message }) => `${source.file}:${source.line}: ${message}`),
  );

test("every form of rule and of result, in both versions of the syntax", async () => {
  const forms = {
    "error { true }": ["Error: "],
    "error { false }": [],
    "default error = false": [],
    'fatal_x = "why" { true }': ["Fatal: why"],
    'error[m] { m := "a" }\nerror[m] { m := "b" }': ["Error: a", "Error: b"],
    'error[m] { m := ["one", "two"] }': ["Error: one\ntwo"],
    'fatal[{"msg": "m"}] { true }': ["Fatal: m"],
    'fatal[{"msg": "m", "result": "Pass"}] { true }': ["Pass: m"],
    'error[{"other": 1}] { true }': ['Error: {"other":1}'],
    "error = 0": ["Error: 0"],
    "error = null": ["Error: null"],
    'check = "text"': ["undefined: text"],
    'error { true }\nskip_it = "no"': ["Skip: no", "Error: "],
    "skipfoo { true }\nerror_of(x) = x": [],
    'error[in] { in := "old"; re_match("a", "a") }': ["Error: old"],
    'import future.keywords\nerror contains m if { some m in ["a"] }': ["Error: a"],
    'error contains m if { some m in ["a"] }': ["Error: a"],
    'import rego.v1\nerror contains "a"': ["Error: a"],
    'error := [m | some m in ["unguessed"]]': ["Error: unguessed"],
    'error contains $"n is {1 + 1}" if true': ["Error: n is 2"],
    'error[m] if { m := "a" }': ["Error: a"],
    'error[m] if { m := "a"; false }': [],
    'error.part := "m"': ["Error: m"],
    'import data.builtin.result\ncheck[r] if r := result.Error("m")': ["Error: m"],
  };
  for (const name of ["result", "results"]) {
    for (const severity of ["Pass", "Skip", "Error", "Fatal"]) {
      const made = `[r.${severity}("a"), r.${severity}f("%q", ["b"]), {"result": r.${severity}Result}]`;
      const expected = ["a", '"b"', ""].map((message) => `${severity}: ${message}`);
      forms[`import data.builtin.${name} as r\ncheck_x = ${made}`] = expected;
    }
  }
  const modules = Object.keys(forms).map((text) => moduleOf(text));
  const program = await compile(modules);
  const found = {};
  for (const module of modules) found[module.text] = await resultsIn(program, module);
  expect(found).toEqual(forms);
});

describe("a compile error is at the user's own line", () => {
  test("in a fragment and in a policy", async () => {
    const policy = moduleOf("package p\n\nf(x) = y { y := g(x) }\n", 1, "p.rego");
    expect(await errorsOf([moduleOf("\nerror {\n  nope(1)\n}\n", 40)], [policy])).toEqual([
      "p.rego:3: the Rego does not compile: undefined function g",
      "t.yaml:42: the Rego does not compile: undefined function nope",
    ]);
  });

  test("and is of the version of the syntax that was meant", async () => {
    const [v1] = await errorsOf([moduleOf("a if { true }\nb if { true }\nc if { 1 + }\n", 10)]);
    const [v0] = await errorsOf([moduleOf("a { true }\nb { true }\nc { 1 + }\n", 10)]);
    for (const error of [v1, v0]) expect(error).toMatch(/^t.yaml:12: invalid Rego: unexpected } token/);
  });

  test("with none of our own names in it", async () => {
    expect(await errorsOf([moduleOf("default a = 1\ndefault a = 2\n", 5)])).toEqual([
      "t.yaml:5: the Rego does not compile: multiple default rules a found at t.yaml:5, t.yaml:6",
    ]);
  });
});

test("Rego that would pass silently gets a warning, and sound Rego gets none", async () => {
  const texts = [
    "x := 1",
    "\neror_x { true }",
    "errors[m] { m := 1 }\nskipfoo { true }\nerror { false }\nfatalCase { true }",
    "deny[m] { m := 1 }",
    "error_of(x) = x",
    "error { data.resorces.pods }",
    "errors := [1]\ncheck_of(x) = x\nerror { count(errors) > check_of(1); data.lib.a; data.test.params.x }\nName := 1",
  ];
  const { said, warn } = listener();
  await compile(
    texts.map((text, i) => moduleOf(text, 10 * (i + 1))),
    [moduleOf("package lib\na := 1")],
    warn,
  );
  expect(said).toEqual([
    expect.stringMatching(/^10: this Rego has no rule named skip, error, fatal or check/),
    '21: the rule "eror_x" is never run; did you mean "error_x"?',
    '30: the rule "errors" is never run; did you mean "error"?',
    '31: the rule "skipfoo" is never run; did you mean "skip_foo"?',
    '33: the rule "fatalCase" is never run; did you mean "fatal_Case"?',
    '40: the rule "deny" is never run; did you mean "error"?',
    '50: "error_of" takes arguments, so it is never run as a test',
    expect.stringMatching(/^60: nothing defines data.resorces, .* did you mean "resources"/),
  ]);
});

test("what a check depends on is followed through policies that need each other", async () => {
  const policies = [
    moduleOf("package a\nnow = data.b.clock(1)\nid(x) = x\nget(kind) = data.resources[kind]"),
    moduleOf("package b\nclock(_) := data.a.id(time.now_ns()) if true"),
  ];
  const bodies = [
    "data.a.now",
    "data.a.id(1)",
    'data.a.get("x")',
    "data.resources.pods[_]",
    'data.resources.x[".versions"]',
  ];
  const modules = bodies.map((body) => moduleOf(`error { ${body} }\nunused { data.a.now }`));
  const program = await compile(modules, policies);
  expect(modules.map((module) => program.testsOf(module)).map(({ isVolatile, reads }) => [isVolatile, reads])).toEqual([
    [true, []],
    [false, []],
    [false, [[undefined]]],
    [false, [["pods", undefined]]],
    [false, []],
  ]);
});

test("the functions that make a check run again are those that opa calls nondeterministic", () => {
  const { builtins } = JSON.parse(execFileSync(opa, ["capabilities", "--current"]));
  expect(builtins.filter((one) => one.nondeterministic).map(({ name }) => name)).toEqual([...volatileFunctions]);
});

test("after any series of changes the store holds exactly the last", async () => {
  const module = moduleOf("check = {[a, b, v] | v := data.resources[a][b]}");
  const program = await compile([module]);
  const key = fc.constantFrom("a", "a/b", "~1", "%41", "system:x", "__proto__", "-");
  const entries = fc.uniqueArray(fc.tuple(key, key, fc.integer({ min: 0, max: 2 })), {
    selector: ([a, b]) => `${a} ${b}`,
  });
  const holdsEach = fc.asyncProperty(entries, async (wanted) => {
    await program.store.hold(wanted.map(([a, b, value]) => [["resources", a, b], value]));
    const { value } = await program.evaluate(program.testsOf(module).rules[0], undefined, false);
    expect(value.map(String).sort()).toEqual(wanted.map(String).sort());
  });
  await fc.assert(holdsEach, { seed: 1, numRuns: 60 });
});

test("opa listens only on a socket that no other user can reach, which goes when it stops", async () => {
  const program = await compile([moduleOf("error { false }")]);
  const folders = () => readdirSync(guardian().directory).filter((name) => name.startsWith("opa-"));
  const folder = join(guardian().directory, ...folders());
  expect([statSync(folder).mode & 0o777, statSync(join(folder, "s")).mode & 0o777]).toEqual([0o700, 0o600]);
  await program.stop();
  expect(folders()).toEqual([]);
});
