// Against the real opa.
import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { volatileFunctions } from "../../../src/checks/rego/outline.ts";
import { ruleResults } from "../../../src/checks/rego/results.ts";
import { reaper } from "../../../src/process/reaper.ts";
import { compile, moduleOf, opa } from "./support.js";

async function resultsIn(program, module) {
  const results = [];
  for (const rule of program.testsOf(module).rules) {
    const { value, error } = await program.evaluate(rule, undefined, false);
    expect(error).toBeUndefined();
    results.push(...ruleResults(rule, value).map(({ severity, message }) => `${severity}: ${message}`));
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
    "error_of(x) = x\nerror { error_of(false) }": [],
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

describe("Rego that would test less than it says is refused", () => {
  const sound = "\nerror_real { false }";
  const refused = {
    "x := 1": "1: this Rego has no rule named skip, error, fatal or check",
    "": "1: this Rego has no rule named",
    "\neror_x { true }": '2: the rule "eror_x" is never run; did you mean "error_x"?',
    'errors contains "bad" if true': 'did you mean "error"?',
    [`errors := [m | m := 1]${sound}`]: 'did you mean "error"?',
    [`Error { true }${sound}`]: 'did you mean "error"?',
    [`skipfoo { true }${sound}`]: 'did you mean "skip_foo"?',
    [`fatalCase { true }${sound}`]: 'did you mean "fatal_Case"?',
    [`deny[m] { m := 1 }${sound}`]: 'did you mean "error"?',
    [`assert_ready { true }${sound}`]: 'did you mean "error_ready"?',
    [`pod_errors[m] { m := 1 }${sound}`]: 'did you mean "error_pod_errors"?',
    [`problems["it is bad"] { true }${sound}`]: 'the rule "problems" is never run; use it in a test rule',
    [`is_ready { data.resources.pods.a }${sound}`]: 'the rule "is_ready" is never run; use it in a test rule',
    [`verdict := data.builtin.result.Error("x")${sound}`]: 'the rule "verdict" is never run',
    [`errors[m] { m := 1 }\nunused := count(errors)${sound}`]: 'the rule "errors" is never run',
    "error_of(x) = x": '"error_of" takes arguments',
    "check_ready { true }": "add the rule: error if not check_ready",
    "error {\n  data.resorces.pods\n}": '2: nothing defines data.resorces; did you mean "resources"?',
    "error { data.test.param.a }": 'did you mean "params"?',
    "error { data.lib.brokn }": 'nothing defines data.lib.brokn; did you mean "broken"?',
    "error { data.lib.broken }": "nothing defines data.nowhere",
    "error { t := data.test; t.parms.a }": "nothing defines data.test.parms",
    "error { input.error }": "only a $check has an input",
  };
  const policy = () => moduleOf("package lib\na := 1\nbroken { data.nowhere.x }");

  test("at its line, with the edit", async () => {
    const texts = Object.keys(refused);
    const errors = await errorsOf(
      texts.map((text, i) => moduleOf(text, 1, `f${i}`)),
      [policy()],
    );
    const found = texts.map((text, i) => [text, errors.filter((error) => error.startsWith(`f${i}:`))]);
    expect(found).toEqual(texts.map((text) => [text, [expect.stringContaining(refused[text])]]));
  });

  test("and so is a key that a reply does not have", async () => {
    const paths = [
      "eror",
      "error.reson",
      "target.kind",
      "error.details.causes[0].field",
      "latest.x",
      "target.meta.kind",
    ];
    const modules = paths.map((path) => ({ ...moduleOf(`error { input.${path} }`), hasInput: true }));
    expect(await errorsOf(modules)).toEqual([
      't.yaml:1: nothing defines input.eror; did you mean "error"?',
      't.yaml:1: nothing defines input.error.reson; did you mean "reason"?',
      "t.yaml:1: nothing defines input.target.kind; there are name, namespace, meta",
    ]);
  });

  test("but not what loses nothing", async () => {
    const texts = [
      "errors := [1]\ncheck_of(x) = x\nerror { count(errors) > check_of(1); data.lib.a; data.test.params.x }",
      `Name := 1\nchecksum := "a"\ntotal := 2\ntest_name := "b"\nhelper { true }\nf(x) = x${sound}`,
      `pods := data.resources.pods\nspare := data.nowhere${sound}`,
      "check_ready { true }\nerror { not check_ready }",
      "bad { input.a; data.given }\nerror { bad with input as {} with data.given as 1 }",
    ];
    expect(
      await errorsOf(
        texts.map((text) => moduleOf(text)),
        [policy()],
      ),
    ).toEqual([]);
  });
});

test("whether a check must run again is followed through policies that need each other", async () => {
  const policies = [
    moduleOf("package a\nnow = data.b.clock(1)\nid(x) = x"),
    moduleOf("package b\nclock(_) := data.a.id(time.now_ns()) if true"),
  ];
  const modules = ["data.a.now", "data.a.id(1)"].map((body) => moduleOf(`error { ${body} }\nunused := data.a.now`));
  const program = await compile(modules, policies);
  expect(modules.map((module) => program.testsOf(module).isVolatile)).toEqual([true, false]);
});

test("the functions that make a check run again are those that opa calls nondeterministic", () => {
  const { builtins } = JSON.parse(execFileSync(opa, ["capabilities", "--current"]));
  expect(builtins.filter((one) => one.nondeterministic).map(({ name }) => name)).toEqual([...volatileFunctions]);
});

test("after any series of changes the store holds exactly the last", async () => {
  const module = moduleOf("check = data.resources");
  const program = await compile([module]);
  const key = fc.constantFrom("a", "a/b", "~1", "%41", "system:x", "__proto__", "-");
  const holders = fc.uniqueArray(fc.tuple(key, fc.uniqueArray(fc.tuple(key, fc.nat(2)), { selector: ([b]) => b })), {
    selector: ([a]) => a,
  });
  const holdsEach = fc.asyncProperty(holders, async (wanted) => {
    const entries = wanted.flatMap(([a, inner]) => [
      [["resources", a]],
      ...inner.map(([b, value]) => [["resources", a, b], value]),
    ]);
    await program.store.hold([[["resources"]], ...entries]);
    const { value } = await program.evaluate(program.testsOf(module).rules[0], undefined, false);
    const lines = (pairs) => pairs.map(([a, inner]) => `${a}: ${inner.map(String).sort()}`).sort();
    expect(lines(Object.entries(value).map(([a, inner]) => [a, Object.entries(inner)]))).toEqual(lines(wanted));
  });
  await fc.assert(holdsEach, { seed: 1, numRuns: 60 });
});

test("opa listens only on a socket that no other user can reach, which goes when it stops", async () => {
  const program = await compile([moduleOf("error { false }")]);
  const folders = () => readdirSync(reaper().directory).filter((name) => name.startsWith("opa-"));
  const folder = join(reaper().directory, ...folders());
  expect([statSync(folder).mode & 0o777, statSync(join(folder, "s")).mode & 0o777]).toEqual([0o700, 0o600]);
  await program.stop();
  expect(folders()).toEqual([]);
});
