// Against the real opa, whose syntax trees these read.
import { expect, test } from "vitest";
import { computed, formatKeys } from "../../../src/checks/rego/reads.ts";
import { compile, moduleOf } from "./support.js";

const policy = `package lib
get(kind, id) = found {
  parts := split(id, "/")
  found := object.get(data.resources, [parts[0], kind, parts[1]], {})
}
all_pods := data.resources.pods`;

test("what a rule reads is followed through variables, rules and functions", async () => {
  const expected = {
    "error { data.resources.pods[_].spec }": ["pods[_].spec"],
    "import data.resources as r\nerror { r.pods.a }": ["pods.a"],
    "error { r := data.resources; p := r.pods.a; p.spec.x == 1 }": ["pods.a.spec.x"],
    'kind := "pods"\nerror { data.resources[kind].a }': ["pods.a"],
    'error if { some kind in ["pods", "jobs"]; data.resources[kind].a }': ["jobs.a", "pods.a"],
    'error if { some kind, name in {"pods": "a"}; data.resources[kind][name] }': ["pods.a"],
    'error { [kind, _] := ["pods", "jobs"]; data.resources[kind].a }': ["pods.a"],
    "own := data.resources[data.test.params.ns]\nerror { own.pods.a }": ["shop.pods.a"],
    'error { data.lib.get("secrets", "shop/a").type }': ["shop.secrets.a.type"],
    "error { data.lib.all_pods.a }": ["pods.a"],
    "error { data.lib[_] }": ["?.?.?", "pods"],
    "ps[p] { p := data.resources.pods[_] }\nerror { ps[_].status }": ["pods[_].status"],
    "error { count([p | p := data.resources.pods[_]; p.spec]) > 0 }": ["pods[_]", "pods[_].spec"],
    "error if { every p in data.resources.pods { p.spec } }": ["pods", "pods[_].spec"],
    'error contains $"{data.resources.pods.a.kind}" if true': ["pods.a.kind"],
    "x = data.resources.pods.a { false } else = data.resources.jobs.a\nerror { x }": ["jobs.a", "pods.a"],
    'error { data.resources[lower("PODS")].a }': ["?.a"],
    "error { json.marshal(data.resources) }": [""],
    "error { false }\nspare := data.resources.pods": [],
  };
  const modules = Object.keys(expected).map((text) => moduleOf(text));
  const program = await compile(modules, [moduleOf(policy)]);
  const found = modules.map((module) => {
    const paths = program
      .testsOf(module)
      .rules[0].reads({ data: { test: { params: { ns: "shop" } } } })
      .filter(({ keys }) => keys[1] === "resources")
      .map(({ keys }) => formatKeys(keys.map((key) => (key === computed ? "C" : key))))
      .map((path) => path.replace(/^data.resources\.?/, "").replaceAll("C", "?"));
    return [module.text, [...new Set(paths)].sort()];
  });
  expect(Object.fromEntries(found)).toEqual(expected);
});

test("a pass that rests on an undefined value is told from a real one", async () => {
  const pods = { a: { name: "a", app: "web", status: { phase: "Failed", list: [1] } }, b: { name: "b", app: "db" } };
  const [a, b, none] = ["a", "b", "none"].map((name) => `data.resources.pods.${name}`);
  const unjudged = [
    `error { ${b}.status.phase != "Running" }`,
    `error { p := ${none}; p.status.phase != "Running" }`,
    `error { p := ${none}; not p.status.phase == "Running" }`,
    `p := ${none}\nerror { p.status.phase != "Running" }`,
    'error { data.resources.pods[_].status.phase != "Failed" }',
    'error if { some p in data.resources.pods; p.app in {"db"}; p.status.phase != "Running" }',
    `error { ${a}.status.ready < 3 }`,
    `error { 3 > ${a}.status.ready }`,
    `error { not ${a}.status.ready >= 1 }`,
    `error { count(${b}.status.list) != 1 }`,
    `ok(p) { p.name }\nerror { not ok(${none}) }`,
    `error[m] { ${a}.status.phase == "Failed"; m := sprintf("%s", [${a}.status.reason]) }`,
    `error contains concat("", [p.status.reason]) if { some p in data.resources.pods; p.app == "web" }`,
    `error[in] { in := "x"; re_match("a", "a"); ${b}.status.phase != "Running" }`,
    `error if {
      every n in ${a}.status.list { n > 0 }
      {k: v | some k, v in {"a": null}} == {"a": null}
      {n | some n in [1.5]} != set()
      input.x with input as {"x": true}
      print("a")
      $"{${b}.name}" == "b"
      contains("ab", "a")
      [x, -1] = [1 + 1, y]
      not x in [y]
      ${b}.status.phase != "Running"
    }`,
  ];
  const judged = [
    `error { ${a}.status.phase != "Failed" }`,
    `error { ${none} }`,
    `error { ${none}.status.phase == "Failed" }`,
    `error { ${b}.status; ${b}.status.phase != "Running" }`,
    `error { p := ${none}; p.name; p.status.phase != "Running" }`,
    'error { p := data.resources.pods[_]; p.app == "web"; p.status.phase != "Failed" }',
    'error { p := data.resources.pods[_]; s := p.status; s.phase != "Failed" }',
    `error { ${a}.status.restarts > 0 }`,
    `error { ${a}.status.unavailable != 0 }`,
    `error { ${a}.status.message != "" }`,
    `error { object.get(${a}.status, "ready", 3) < 3 }`,
    `error[m] { p := ${none}; m := sprintf("%s exists", [p.name]) }`,
    `error[m] { m := sprintf("%s exists", [${none}.name]) }`,
    `error[m] { ${a}.status.phase == "Running"; m := sprintf("%s", [${a}.status.reason]) }`,
  ];
  const modules = [...unjudged, ...judged].map((text) => moduleOf(text));
  const program = await compile(modules);
  await program.store.hold([[["resources", "pods"], pods]]);
  const found = [];
  for (const module of modules) {
    const [rule] = program.testsOf(module).rules;
    expect((await program.evaluate(rule, undefined, false)).value ?? [], module.text).toEqual([]);
    const answers = await Promise.all(rule.undefinedQueries.map((query) => program.findsUndefined(query)));
    if (answers.includes(true)) found.push(module.text);
  }
  expect(found).toEqual(unjudged);
});
