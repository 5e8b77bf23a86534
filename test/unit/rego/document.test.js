import { symlinkSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readParts } from "../../../src/formats/rego/document.ts";
import { Fixtures } from "../../../src/formats/rego/fixtures.ts";
import { splitFragments } from "../../../src/formats/rego/fragments.ts";
import { marked } from "../../../src/formats/rego/marks.ts";
import { parseParams } from "../../../src/formats/rego/params.ts";
import { toDocumentEntry } from "../../../src/formats/rego/suite.ts";
import { forAll } from "../../support/property.js";
import { listener, projectWith } from "./support.js";

const head = (name = "a", kind = "ConfigMap") => `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: ${name}\n`;

function read(text, fixtures = "") {
  const project = projectWith({ "t.yaml": text, "f/all": fixtures });
  const { said, warn } = listener();
  const { parts, problems } = readParts(project.path("t.yaml"), new Fixtures([project.path("f")], warn), warn);
  return { parts, said, problems: problems.map(({ source, message }) => `${source.line}: ${message}`) };
}

describe("fragments", () => {
  const pieces = [
    { text: "a: 1", isRego: false },
    { text: '{"a": 1}', isRego: false },
    { text: 'error[{"msg": "a: b"}] { true }', isRego: true },
    { text: "x:= 1", isRego: true },
    { text: "pem := `\n-----BEGIN CERTIFICATE-----\n`", isRego: true },
    { text: "# nothing" },
    { text: "" },
  ];

  test("are found at their own lines, however the file is separated and saved", () => {
    const separator = fc.constantFrom("---", "---  ", "--- # note", "---# note");
    const part = fc.tuple(fc.constantFrom(...pieces), fc.constantFrom("", "\n", "# why\n"), separator);
    forAll(fc.array(part), fc.constantFrom("\n", "\r\n"), (parts, ending) => {
      const text = parts.map(([piece, before, after]) => `${before}${piece.text}\n${after}\n`).join("");
      const lines = text.split("\n");
      const found = splitFragments(text.replaceAll("\n", ending), "t").map(({ isRego, lines: [from, to] }) => ({
        text: lines.slice(from - 1, to).join("\n"),
        isRego,
      }));
      expect(found).toEqual(parts.map(([piece]) => piece).filter((piece) => "isRego" in piece));
    });
  });

  test("each mistake is told at its line, and the sound fragments are kept", () => {
    const bad = ["a: [1\n", "- 1\n", "apiversion: v1\nkind: Pod\n", `${head()}$apply: delte\n`, "package x\n"];
    const { parts, problems } = read([head(), ...bad, `${head()}$check: {}\n`, head("12"), "{}\n"]);
    expect(parts).toHaveLength(1);
    expect(problems).toEqual([
      expect.stringMatching(/^6: invalid YAML/),
      "8: this fragment is neither a Kubernetes object nor Rego",
      expect.stringMatching(/^10: .* no apiVersion; did you mean "apiVersion" for "apiversion"/),
      expect.stringMatching(/^17: \$apply must be .* did you mean "delete"/),
      expect.stringMatching(/^19: Rego in a document has no package line/),
      expect.stringMatching(/^25: \$check must be Rego/),
      expect.stringMatching(/^30: metadata.name must be text/),
    ]);
  });

  test("a document of comments alone, or of too many fragments, is refused", () => {
    expect(read("# soon\n---\n").problems).toEqual([expect.stringContaining("tests nothing")]);
    expect(() => splitFragments("x := 1\n---\n".repeat(5001), "t")).toThrow("limit of 5000 fragments");
  });

  test("special keys are stripped, and a remark among them is told", () => {
    const { parts, said } = read(`${head()}$note: x\n$apply: delete\n$check: |\n  error { true }\n`);
    expect(parts).toMatchObject([{ type: "delete", check: { text: "error { true }\n", source: { line: 8 } } }]);
    expect(Object.keys(parts[0].object)).toEqual(["apiVersion", "kind", "metadata"]);
    expect(said).toEqual(['5: "$note" is ignored']);
  });

  const nameless = "apiVersion: v1\nkind: Pod\n$apply: delete\n";
  test.for([
    [`${head()}$chek: x\n`, '5: there is no key "$chek"; did you mean "$check"?'],
    [`${head()}$Apply: delete\n`, '5: there is no key "$Apply"; did you mean "$apply"?'],
    [`${head()}$verify: error { true }\n`, '5: there is no key "$verify"; did you mean "$check"?'],
    [`${head()}$delete: true\n`, '5: there is no key "$delete"'],
    [`${head()}$patch: replace\n`, '5: there is no key "$patch"'],
    [`${head()}apply: delete\n`, '5: "apply" would be sent as a field; did you mean "$apply"?'],
    [`${head()}check: |\n  error { true }\n`, '5: "check" would be sent as a field; did you mean "$check"?'],
    [`${head()}  $check: error { true }\n`, "5: $check counts only at the top"],
    [`${head()}spec:\n  a:\n  - $apply: delete\n`, "7: $apply counts only at the top"],
    [`${head()}$check: a\n$check: b\n`, "6: an object has one $check"],
    [`${head()}$apply: {delete: true}\n`, '5: $apply has no "delete"'],
    [`${head()}${head("b")}`, '5: another fragment starts here; put "---" above'],
    [`${head()}...\ndata: {}\n`, "6: another fragment starts here"],
    [`${head()}error contains "a: b" if true\n`, '5: Rego starts here; put "---" above'],
    [`${head()}$check: |\n  x := 1\nerror { true }\n`, "7: Rego starts here"],
    [`${head()}x := {"a": 1}\n`, "5: this line is not a field of the object"],
    [`error { true }\n${head()}`, '2: an object starts here; put "---" above'],
    [`${nameless}metadata:\n  name: ""\n`, "5: metadata.name is blank"],
    [`${nameless}metadata:\n  name:\n`, "5: metadata.name is blank"],
    [`${nameless}metadata:\n  nmae: a\n`, '5: metadata has no field "nmae"; did you mean "name"?'],
    [`${nameless}metadata:\n  name: a\n  ns: b\n`, '6: metadata has no field "ns"'],
    [`${nameless}metadata:\n  name: a\n  namespace:\n`, "6: metadata.namespace is blank"],
    [`${nameless}metadata:\n  name: a\nnamespace: b\n`, '6: "namespace" belongs in metadata'],
    [`${nameless}metadata:\nname: a\n`, "4: metadata must hold a name or labels"],
    [`${nameless}metdata: {name: a}\n`, '4: there is no field "metdata"'],
    [`${nameless}metadata:\n  labels:\n`, "5: metadata.labels must hold labels"],
    [`${nameless}metadata:\n  labels: {v: 1}\n`, "5: the label v must be text"],
    [`${nameless}metadata:\n  generateName: a\n`, "5: only a name or labels choose what to delete"],
    [`${nameless}spec: {nodeName: a}\n`, "4: only a name or labels choose what to delete"],
    [`${head()}  namepsace: b\n`, '5: metadata has no field "namepsace"; did you mean "namespace"?'],
    [`${head()}$check: >\n  error { false }\n  # why\n  fatal { true }\n`, "5: > joins lines"],
    ['{"apiVersion": "v1", "kind": "Pod"}\n{"kind": "Pod"}\n', "2: invalid YAML: this line is past the end"],
    ["import data.lib\n", "tests nothing"],
  ])("what would be dropped is refused: %j", ([text, expected]) => {
    expect(read(text).problems).toEqual([expect.stringContaining(expected)]);
  });

  test.for([
    `${nameless}metadata: {labels: {a: b}, namespace: c}\n`,
    `${head()}  creationTimestamp: null\nspec: {a: b}\n$apply: delete\n`,
    `${head()}  namespace: ""\nchecks: [a]\nerror: none\nspec: {$patch: replace}\n...\n`,
    `${head()}data:\n  policy: |\n    error { true }\n    kind: x\n`,
    `${head()}---\nimport data.lib\n`,
    "text := `\nkind: Pod\n`\nerror { text }\n",
  ])("what loses nothing is not: %j", (text) => {
    expect(read(text)).toMatchObject({ problems: [], said: [], parts: { length: 1 } });
  });
});

describe("fixtures", () => {
  const anchored = `${head("&n web")}data: {own: *n, same: web, other: &o x, copy: *o}\n`;
  const as = (name, stub = head("web")) => `${stub}$apply: {fixture: {as: ${name}}}\n`;
  const objectOf = (...args) => read(...args).parts[0].object;

  test("a new name reaches the aliases of the name, and nothing else", () => {
    const { parts } = read([as("two"), as("prod/three"), `${head("web")}$apply: fixture\n`], anchored);
    expect(parts.map(({ object }) => [object.metadata, object.data])).toEqual([
      [
        { name: "two", namespace: "default" },
        { own: "two", same: "web", other: "x", copy: "x" },
      ],
      [
        { name: "three", namespace: "prod" },
        { own: "three", same: "web", other: "x", copy: "x" },
      ],
      [{ name: "web" }, { own: "web", same: "web", other: "x", copy: "x" }],
    ]);
  });

  test("so it does where the name is the alias, and for an anchored namespace", () => {
    const fixture =
      "apiVersion: v1\nkind: ConfigMap\ndata: {a: &n web, b: &s old}\nmetadata: {name: *n, namespace: *s}\n";
    const object = objectOf(as("new/two", `${head("web")}  namespace: old\n`), fixture);
    expect(object).toMatchObject({ data: { a: "two", b: "new" }, metadata: { name: "two", namespace: "new" } });
  });

  test("a miss names the line and what is near", () => {
    const stubs = [as("x", head("wbe")), as("x", `${head("web")}  namespace: n1\n`), as("a/b/c"), as("[1]")];
    expect(read(stubs, anchored).problems).toEqual([
      '1: there is no fixture ConfigMap wbe; did you mean "web"?',
      expect.stringMatching(/^7: there is no fixture ConfigMap n1\/web; the one at .*all:1 has another/),
      '18: "as" must be a name, or namespace/name',
      expect.stringMatching(/^24: to rename a fixture/),
    ]);
    expect(read(as("x")).problems).toEqual([expect.stringContaining("--fixtures")]);
  });

  test("the stub keeps its $check, and may say nothing that the fixture does not", () => {
    const stub = (rest) => `${head("web")}${rest}\n`;
    const { parts, problems } = read(
      [
        stub('data: {a: b}\n$apply: fixture\n$check: "error { false }"'),
        stub("data: {a: c}\n$apply: fixture"),
        stub("$apply: {fixtur: {}}"),
        stub("$apply: {fixture: {name: b}}"),
        stub('$apply: {fixture: {as: ""}}'),
      ],
      stub("data: {a: b}"),
    );
    expect(parts).toMatchObject([{ object: { data: { a: "b" } }, check: { isFolded: true } }]);
    expect(problems).toEqual([
      expect.stringMatching(/^13: the fixture replaces the whole object, and so "data"/),
      expect.stringMatching(/^20: \$apply has no "fixtur"/),
      expect.stringMatching(/^26: \$apply has no "name"/),
      expect.stringMatching(/^32: to rename a fixture/),
    ]);
  });

  test("one that is there twice, or has a check, cannot be used", () => {
    const use = (...fixtures) => read(`${head()}$apply: fixture\n`, fixtures).problems;
    expect(use(head(), head(), head("b"), `${head("b")}data: {}\n`)).toEqual([]);
    expect(use(head(), `${head()}data: {}\n`)).toEqual([expect.stringMatching(/^6: this fixture is also at .*all:1/)]);
    expect(use(`${head()}$check: error { true }\n`)).toEqual([expect.stringContaining("5: $check does nothing")]);
    expect(() => use(head(), "error { true }\n")).toThrow("Rego among the fixtures is never run");
  });

  test("a later path overrides, dotfiles are left out, and a loop of links ends", () => {
    const data = (value) => `${head()}data: {from: ${value}}\n`;
    const project = projectWith({ "e.yaml": data("a"), "f/b/c.txt": data("c"), "f/b/.swap": "a: [" });
    symlinkSync(project.path("f"), project.path("f/loop"));
    const stub = { value: { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } } };
    expect(new Fixtures([project.path("e.yaml"), project.path("f")], () => {}).use(stub).data).toEqual({ from: "c" });
    expect(() => new Fixtures([project.path("g")], () => {})).toThrow("cannot read the fixtures: no such file");
  });
});

test("a copy of an object and its Pod template are marked with the run, but for what the test wrote", () => {
  const labels = { "app.kubernetes.io/managed-by": "integration-tester" };
  const annotations = { "integration-tester/run-id": "id" };
  const written = { spec: { template: { metadata: { labels: { a: "b" } }, spec: { containers: [] } } } };
  const { metadata, spec } = marked(written, "id");
  expect(metadata).toEqual({ labels, annotations });
  expect(spec.template.metadata).toEqual({ labels: { a: "b", ...labels }, annotations });
  expect(written.spec.template.metadata).toEqual({ labels: { a: "b" } });
  const helm = { "app.kubernetes.io/managed-by": "Helm" };
  expect(marked({ metadata: { labels: helm }, spec: { template: { spec: {} } } }, "id")).toEqual({
    metadata: { labels: helm, annotations },
    spec: { template: { spec: {} } },
  });
});

test("a document that makes a namespace locks it as one that writes in it does", async () => {
  const project = projectWith({ makes: head("shop", "Namespace"), uses: `${head()}  namespace: shop\n` });
  for (const file of ["makes", "uses"]) {
    const entry = toDocumentEntry(project.path(file), { fixtures: new Fixtures([]) });
    expect((await entry.load()).locks).toContainEqual({ kind: "/namespace", name: "shop" });
  }
});

test("params stay text, are cut at the first = and nest at dots", () => {
  expect(parseParams(["a.b=1", "a.c=x=y,z", "d=", "a.b=2"])).toEqual({ a: { b: "2", c: "x=y,z" }, d: "" });
  expect(() => parseParams(["a"])).toThrow("has no value");
  expect(() => parseParams(["=1"])).toThrow("has no key");
  expect(() => parseParams(["a=1", "a.b=2"])).toThrow("clashes");
  expect(() => parseParams(["a.b=2", "a=1"])).toThrow("clashes");
});
