import { rmSync } from "node:fs";
import fc from "fast-check";
import { describe, expect } from "vitest";
import { baseOf, readChange } from "../../../src/history/change.ts";
import { Repository } from "../../../src/history/git.ts";
import { emptyHistory } from "../../../src/history/model.ts";
import { packBits, unpackBits } from "../../../src/record/case-coverage.ts";
import { affectedCases } from "../../../src/select/affected.ts";
import { Checkout } from "../../../src/select/checkout/checkout.ts";
import { declarationsIn } from "../../../src/select/coverage/go-source.ts";
import { impactOf } from "../../../src/select/coverage/impact.ts";
import { addCases } from "../../../src/select/coverage/recorded-cases.ts";
import { blockKey, takeSnapshot } from "../../../src/select/coverage/snapshot.ts";
import { Sources } from "../../../src/select/coverage/sources.ts";
import { projectOfCases } from "../../../src/select/operators.ts";
import { select } from "../../../src/select/select.ts";
import { test } from "../../support/cli.js";
import { commit, git } from "../history/support.js";

const crd = (kind) => `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ${kind}}
spec:
  group: x.io
  names: {kind: ${kind}, plural: ${kind.toLowerCase()}s}
  versions: [{name: v1, served: true, schema: {maximum: 1}}]
`;
const files = {
  "go.mod": "module x.io/op\ngo 1.21\n",
  "main.go": 'package main\nimport "x.io/op/db"\nimport "x.io/op/web"\nfunc main() { web.Serve(db.Workers) }\n',
  "limits/limits.go": "package limits\nconst Replicas = 3\n",
  "db/db.go": `package db
import "x.io/op/limits"
import "old.io/yaml"
const Workers = 1
const (
  small = iota
  large
)
var labels = []string{"a"}
var pattern = compile("a")
// +kubebuilder:validation:Optional
type Spec struct { Size int \`json:"size"\` }
func Scale() int { return limits.Replicas + large }
func (s *Spec) Backup() { yaml.Write(labels, pattern) }
func repair() { println("repair") }
`,
  "db/windows.go": "package db\nfunc unmeasured() { println(1) }\n",
  "db/db_test.go": "package db\n",
  "web/web.go": `package web
//go:embed pages/*.md
var pages FS
func Serve(int) { println("serve") }
func Route() {
  println("timeout")
}
`,
  "web/pages/a.md": "a",
  "README.md": "a",
  "crds/db.yaml": crd("Database"),
  "crds/site.yaml": crd("Site"),
  "crds/config.yaml": crd("Config"),
  "role.yaml": `kind: ClusterRole
metadata: {name: op}
rules:
- {apiGroups: [batch], resources: [jobs], verbs: [create, watch]}
- {apiGroups: [""], resources: [pods], verbs: [get]}
`,
  "viewer.yaml":
    "{kind: Role, metadata: {name: viewer}, rules: [{apiGroups: [batch], resources: [jobs], verbs: [get]}]}",
  "t/scale/00.yaml": "a: 1",
  "t/backup/00.yaml": "a: 1",
  "t/route/00.yaml": "a: 1",
  "t/slow/00.yaml": "timeout: 1",
};
const reached = {
  idle: { functions: ["main", "Serve"], kinds: ["Config"], requests: ["watch batch jobs", "watch x.io sites"] },
  scale: { functions: ["Scale"], kinds: ["Database"] },
  backup: { functions: ["Backup"], requests: ["create batch jobs", "see x.io databases"] },
  route: { functions: ["Route"], kinds: ["Site"] },
  slow: { functions: ["Route"] },
};
const all = "scale backup route slow";
const factsOf = (name) => ({ id: `t/${name}`, directory: `t/${name}`, files: [], kinds: reached[name]?.kinds ?? [] });

/** As a run would record it, with one block for each function. */
function record(project) {
  git(project, "init", "-q");
  commit(project, files);
  const sources = new Sources(Checkout.walked(project.directory));
  const functions = ["main.go", "db/db.go", "web/web.go"].flatMap((path) =>
    sources
      .declarations(path)
      .filter(({ kind }) => kind === "func" || kind === "method")
      .map(({ names, line, endLine }) => ({
        file: `x.io/op/${path}`,
        name: names[0],
        blocks: [[line, 1, endLine, 2]],
      })),
  );
  const snapshot = takeSnapshot(sources, functions, ["crds/db.yaml", "crds/site.yaml", "viewer.yaml"]);
  const reach = ({ functions: names, kinds = [], requests = [] }) => {
    const own = functions.filter(({ name }) => names.includes(name));
    return {
      kinds,
      requests,
      blocks: packBits(own.map((one) => snapshot.numbers.get(blockKey(one.file, one.blocks[0])))),
    };
  };
  const cases = all
    .split(" ")
    .map((name) => ({ ...factsOf(name), ...reach(reached[name]), digest: sources.digestOfCase(factsOf(name)) }));
  return { id: "r", time: 1, files: snapshot.files, idle: reach(reached.idle), cases };
}

function edit(project, [path, from, to]) {
  if (to === undefined) project.write({ [path]: from });
  else {
    expect(project.read(path)).toContain(from);
    project.write({ [path]: project.read(path).replace(from, to) });
  }
}

async function judge(project, coverage, { names = all, paths } = {}) {
  const repository = await Repository.around(project.directory);
  const change = paths?.map((path) => ({ path })) ?? (await readChange({}, repository));
  const [checkout, facts] = [await Checkout.of(repository), names.split(" ").map(factsOf)];
  const impact = await impactOf(coverage, facts, change, checkout, paths ? undefined : await baseOf({}, repository));
  const reasons = affectedCases(facts, change, checkout, impact);
  const ranked = projectOfCases(facts, emptyHistory(), { checkout, commits: [] }, change).project;
  const picked = names.split(" ").filter((_, i) => reasons[i]);
  return { picked: picked.join(" "), why: reasons.join("\n"), impact, ranked, change, checkout };
}

const scale = ["db/db.go", "+ large", "- large"];

test.for([
  ["a function", scale, "scale", "it reaches func Scale in db/db.go"],
  ["a method", ["db/db.go", "labels, pattern", "pattern, labels"], "backup", "func Spec.Backup"],
  [
    "a comment and the layout",
    ["db/db.go", "func Scale() int {", "// Scales.\r\n\nfunc  Scale( ) int /* x */ {\n"],
    "",
    "",
  ],
  ["a unit test", ["db/db_test.go", "package db\nfunc TestA() {}"], "", ""],
  ["a document", ["README.md", "b"], "", ""],
  ["a constant of another package", ["limits/limits.go", "3", "4"], "scale", "which uses const Replicas"],
  ["a constant before others", ["db/db.go", "  large", "  medium\n  large"], "scale", "const small"],
  ["a plain variable", ["db/db.go", '{"a"}', '{"b"}'], "backup", "which uses var labels"],
  [
    "a new function and its caller",
    ["db/db.go", "+ large }", "+ more() }\nfunc more() int { return 1 }"],
    "scale",
    "Scale",
  ],
  [
    "a new file with a name that was built in",
    ["web/print.go", "package web\nfunc println(string) {}"],
    all,
    "func Serve in web/web.go uses it",
  ],
  [
    "a function that no case reached",
    ["db/db.go", '"repair"', '"mend"'],
    "scale backup",
    "no case reached func repair",
  ],
  ["a replaced import", ["db/db.go", "old.io/yaml", "new.io/yaml.v3"], "backup", "Backup"],
  ["start-up code", ["web/web.go", '"serve"', '"x"'], all, "it runs even with no case"],
  ["a constant of start-up code", ["db/db.go", "Workers = 1", "Workers = 2"], all, "func main in main.go uses it"],
  ["a computed variable", ["db/db.go", 'compile("a")', 'compile("(")'], all, "computed at the start"],
  ["a type", ["db/db.go", '"size"', '"Size"'], all, "a type is used in ways"],
  ["a marker", ["db/db.go", "Optional", "Required"], all, "directives or markers"],
  ["a new init", ["db/init.go", "package db\nfunc init() {}"], all, "it runs at the start"],
  ["a new exported method", ["db/json.go", "package db\nfunc (Spec) MarshalJSON() {}"], all, "through an interface"],
  [
    "an import for its effects",
    ["db/db.go", "const Workers", 'import _ "net/http/pprof"\nconst Workers'],
    all,
    "at the start",
  ],
  ["code that was not measured", ["db/windows.go", "1", "2"], all, "it was not measured"],
  ["a new package", ["other/a.go", "package other"], all, "other/a.go"],
  ["go.mod", ["go.mod", "1.21", "1.22"], all, "it bears on every case"],
  ["an embedded document", ["web/pages/a.md", "b"], all, "a controller embeds it"],
  ["a Makefile", ["Makefile", "a:"], all, "Makefile"],
  ["a case's own file", ["t/route/00.yaml", "a: 2"], "route", "it uses t/route/00.yaml"],
  ["a CRD's schema", ["crds/db.yaml", "maximum: 1", "maximum: 2"], "scale backup", "it touches the kind Database"],
  ["the schema of a kind that is always watched", ["crds/site.yaml", "maximum: 1", "maximum: 2"], "route", "Site"],
  [
    "the schema of a kind that the set-up applies",
    ["crds/config.yaml", "maximum: 1", "maximum: 2"],
    all,
    "even with no case",
  ],
  ["a CRD's versions", ["crds/site.yaml", "served: true", "served: false"], all, "more than its schema"],
  ["a CRD that is no longer YAML", ["crds/site.yaml", "]\n", "\n"], all, "crds/site.yaml"],
  ["a right that one case uses", ["role.yaml", "create, ", ""], "backup", "uses jobs"],
  ["a right of an informer", ["role.yaml", ", watch", ""], all, "even with no case"],
  ["a right that no case uses", ["role.yaml", "[get]", "[list]"], all, "no case used"],
  ["a role that the set-up applies", ["viewer.yaml", "get", "create"], all, "the set-up applies it"],
  ["a role's name", ["role.yaml", "name: op", "name: other"], all, "comes or goes"],
])("--affected with coverage, for %s", async ([, change, picked, why], { project }) => {
  const coverage = record(project);
  edit(project, change);
  const result = await judge(project, [coverage]);
  expect(result.picked).toBe(picked);
  expect(result.why).toContain(why);
});

test.for([
  ["another function", ["web/web.go", '"timeout"', "db.Scale()"], "scale route slow"],
  ["a case", ["t/slow/00.yaml", "kind: Database"], "scale slow"],
  ["a CRD", ["crds/site.yaml", "maximum: 1", "maximum: 2"], "scale route"],
  ["go.mod", ["go.mod", "1.21", "1.22"], all],
  ["an embedded folder", ["web/pages/b.md", "b"], all],
])("coverage is stale where %s changed since", async ([, since, picked], { project }) => {
  const coverage = record(project);
  edit(project, since);
  commit(project, {});
  expect((await judge(project, [coverage], { paths: ["README.md"] })).picked).toBe("");
  edit(project, scale);
  const result = await judge(project, [coverage]);
  expect(result.picked).toBe(picked);
  expect(result.why).toContain("its coverage is stale");
  expect(result.impact.notes.join()).toContain("record it again");
});

test("a case with no coverage runs, and a later recording of a case replaces the earlier", async ({ project }) => {
  const coverage = record(project);
  const later = { ...coverage, time: 2, cases: [{ ...coverage.cases[3], blocks: coverage.cases[0].blocks }] };
  edit(project, scale);
  const result = await judge(project, [coverage, later], { names: `${all} new` });
  expect(result.picked).toBe("scale slow new");
  expect(result.why).toContain("it has no recorded coverage");
});

test("shards' recordings pick the cases that one recording would", async ({ project }) => {
  const coverage = record(project);
  const shards = coverage.cases.map((one, time) => ({ ...coverage, time, cases: [one] }));
  edit(project, scale);
  edit(project, ["crds/site.yaml", "maximum: 1", "maximum: 2"]);
  expect((await judge(project, shards)).picked).toBe("scale route");
  edit(project, ["db/db.go", '"repair"', '"mend"']);
  expect((await judge(project, shards)).picked).toContain("backup");
});

test("a file that is only named has changed as a whole", async ({ project }) => {
  expect((await judge(project, [record(project)], { paths: ["limits/limits.go"] })).picked).toBe("scale");
});

test("code that another program shares may affect any case", async ({ project }) => {
  const coverage = record(project);
  commit(project, { "cmd/agent/main.go": 'package main\nimport "x.io/op/db"' });
  edit(project, scale);
  const result = await judge(project, [coverage]);
  expect(result.picked).toBe(all);
  expect(result.why).toContain("also built into cmd/agent/main.go");
});

test("of the cases that run a changed line, one that names what is on it ranks first", async ({ project }) => {
  const coverage = record(project);
  edit(project, ["web/web.go", '"timeout"', '"deadline"']);
  const { ranked, change, impact } = await judge(project, [coverage]);
  const { chosen, reasonsFor } = select(ranked, change, { impact, budget: { type: "count", tests: 2 } });
  expect(chosen.map((one) => ranked.tests[one].id)).toEqual(["t/slow", "t/route"]);
  expect(reasonsFor(chosen[0])[0]).toBe(
    "it runs the changed lines of func Route in web/web.go, and its files name timeout",
  );
});

test("select takes a case that the change brings, and not one that is gone", async ({ project }) => {
  const coverage = record(project);
  project.write({ "t/new/00.yaml": "a: 1" });
  rmSync(project.path("t/slow"), { recursive: true });
  const { ranked, change, checkout } = await judge(project, [coverage]);
  addCases(ranked, [coverage], change, checkout);
  expect(ranked.candidates.map((one) => ranked.tests[one].id).sort()).toEqual([
    "t/backup",
    "t/new",
    "t/route",
    "t/scale",
  ]);
  expect([...ranked.newTests].map((one) => ranked.tests[one].id)).toEqual(["t/new"]);
});

describe("Go source", () => {
  test("is split into declarations, whatever its strings and comments hold", () => {
    const source = [
      "\uFEFFpackage a; var a, b = '}', `",
      "func inString() {`",
      "/* func inComment() { */ var f =",
      '  func() { _ = "}//" }',
      "func (l *List[K, V]) Len() int { return 0 }",
      "func Map[T any](x T) {",
      "}",
      "func init() {}; func init() {}",
      "type ( A struct {",
      "  b int }; B = A )",
    ].join("\r\n");
    expect(declarationsIn(source).map(({ key, line, endLine }) => `${key} ${line}-${endLine}`)).toEqual([
      ...["var a, b 1-1", "var f 3-4", "func List.Len 5-5", "func Map 6-7", "func init 8-8", "func init #2 8-8"],
      ...["type A 9-10", "type B 10-10", "header of the file 1-1"],
    ]);
  });

  test("has some other digest after any change to a token", () => {
    const source = files["db/db.go"];
    const digests = (text) => declarationsIn(text).map(({ key, digest }) => key + digest);
    const places = [...source.matchAll(/\w/g)].map(({ index }) => index);
    const differs = (at) =>
      expect(digests(`${source.slice(0, at)}Q${source.slice(at + 1)}`)).not.toEqual(digests(source));
    fc.assert(
      fc.property(fc.constantFrom(...places), (at) => void differs(at)),
      { seed: 1, numRuns: 300 },
    );
  });
});

test("bits come back as they were packed", () => {
  const holds = (numbers, asked) => unpackBits(packBits(numbers))(asked) === numbers.includes(asked);
  fc.assert(fc.property(fc.array(fc.nat(40)), fc.nat(60), holds), { seed: 1 });
});
