import { symlinkSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readDocument, readParts } from "../../../src/formats/rego/document.ts";
import { Fixtures } from "../../../src/formats/rego/fixtures.ts";
import { splitFragments } from "../../../src/formats/rego/fragments.ts";
import { parseParams } from "../../../src/formats/rego/params.ts";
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
    const separator = fc.constantFrom("---", "---  ", "--- # note");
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

  test("special keys are stripped, and a misspelt one is told", () => {
    const { parts, said } = read(`${head()}$chek: x\n$apply: delete\n$check: |\n  error { true }\n`);
    expect(parts).toMatchObject([{ type: "delete", check: { text: "error { true }\n", source: { line: 8 } } }]);
    expect(Object.keys(parts[0].object)).toEqual(["apiVersion", "kind", "metadata"]);
    expect(said).toEqual(['5: "$chek" is ignored; did you mean "$check"?']);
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

  test("the stub keeps its $check, and is told that it loses the rest", () => {
    const { parts, said } = read(
      `${head("web")}data: {a: b}\n$apply: {fixtur: {}}\n$check: "error { false }"\n`,
      anchored,
    );
    expect(parts).toMatchObject([{ object: { data: { own: "web" } }, check: { isFolded: true } }]);
    expect(said).toEqual([
      expect.stringMatching(/^6: .*mean "fixture"/),
      expect.stringMatching(/^5: "data" is ignored/),
    ]);
  });

  test("the last one loaded wins, dotfiles are left out, and a loop of links ends", () => {
    const data = (value) => `${head()}data: {from: ${value}}\n`;
    const project = projectWith({ "f/a.yaml": data("a"), "f/b/c.txt": data("c"), "f/b/.swap": "a: [" });
    symlinkSync(project.path("f"), project.path("f/loop"));
    const stub = { value: { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } } };
    expect(new Fixtures([project.path("f")], () => {}).use(stub).data).toEqual({ from: "c" });
    expect(() => new Fixtures([project.path("g")], () => {})).toThrow("cannot read the fixtures: no such file");
  });
});

test("objects and their Pod templates are marked with the run", () => {
  const template = (rest) => `${head("a", "Thing")}spec: {template: ${rest}}\n`;
  const project = projectWith({
    t: [template("{metadata: {labels: {a: b}}, spec: {containers: []}}"), template("{spec: {}}")],
  });
  const { runId, parts } = readDocument(project.path("t"), new Fixtures([]), () => {});
  const labels = { "app.kubernetes.io/managed-by": "integration-tester" };
  const annotations = { "integration-tester/run-id": runId };
  expect(parts[0].object.metadata).toEqual({ name: "a", labels, annotations });
  expect(parts[0].object.spec.template.metadata).toEqual({ labels: { a: "b", ...labels }, annotations });
  expect(parts[1].object.spec.template).toEqual({ spec: {} });
});

test("params stay text, are cut at the first = and nest at dots", () => {
  expect(parseParams(["a.b=1", "a.c=x=y,z", "d=", "a.b=2"])).toEqual({ a: { b: "2", c: "x=y,z" }, d: "" });
  expect(() => parseParams(["a"])).toThrow("has no value");
  expect(() => parseParams(["=1"])).toThrow("has no key");
  expect(() => parseParams(["a=1", "a.b=2"])).toThrow("clashes");
  expect(() => parseParams(["a.b=2", "a=1"])).toThrow("clashes");
});
