import { describe, expect, test } from "vitest";
import {
  compileExpectation,
  compileString,
  compileTemplate,
  fromFile,
  operationInfo,
  stepInfo,
  testInfo,
  timeoutsInfo,
} from "../../../src/checks/tree/index.ts";
import { bindings, object } from "./cases.js";
import { bind, file, search, sourceOf, written } from "./support.js";

const bound = await bind(bindings);
const templateOf = (value) => compileTemplate(value, sourceOf, "jp");

describe("a template", () => {
  test("evaluates whole one-line strings, and nothing else", async () => {
    const kept = {
      "($name)": "x ($name)",
      escaped: "\\($name)\\",
      lines: "($name)\n",
      other: "(a;b)",
      list: [],
      big: 2n ** 60n,
    };
    const template = await templateOf({ ...kept, filled: ["($two)", "($names)", "(cel;1 + 1)", "(@)"] });
    expect(await template.renderManifest(bound)).toEqual({ ...kept, filled: [2, ["a", "b"], 2, "(@)"] });
    expect([template.isConstant, (await templateOf(kept)).isConstant]).toEqual([false, true]);
  });

  test("gives each expression the part of the current value at its own path", async () => {
    const template = await templateOf({ metadata: { name: "(upper(@))", uid: "(@)" } });
    expect(await template.render(bound, object)).toEqual({ metadata: { name: "WEB", uid: null } });
    await expect((await templateOf(["(@)"])).render(bound, object)).rejects.toThrow("cannot be filled from an object");
  });

  test("merges onto an object", async () => {
    const template = await templateOf({ metadata: { labels: { team: "($name)" } } });
    expect((await template.renderOnto(bound, object)).metadata).toEqual({
      ...object.metadata,
      labels: { app: "web", team: "web" },
    });
  });

  test("keeps an output's integer apart from a written number", async () => {
    const live = await (await templateOf("(spec.replicas)")).evaluate(bound, object);
    const all = bound.with("live", live).with("values", fromFile({ file: 2, set: 2n }));
    const compared = "[$live, $two, $values.file, $values.set][].[@ == $live][]";
    expect(await search(compared, null, all)).toEqual([true, false, false, true]);
  });

  test("fails at the line of the expression", async () => {
    const template = await compileTemplate(...written("a: 1\nb: ($missing)"));
    await expect(template.renderManifest(bound)).rejects.toMatchObject({ problems: [{ source: { file, line: 2 } }] });
    await expect(search("`1` / `0`")).rejects.toThrow("JSON cannot hold Infinity");
  });

  test("for an environment variable must give text", async () => {
    expect(await (await templateOf("($name)")).renderText(bound)).toBe("web");
    await expect((await templateOf("($two)")).renderText(bound)).rejects.toThrow("a number, not text");
    await expect((await templateOf(2)).renderText(bound)).rejects.toThrow("must be text");
  });
});

test("a string field loses its escape, and must give text", async () => {
  const compile = (text) => compileString(text, sourceOf(), "jp");
  expect((await compile("\\(a)\\")).constant).toBe("(a)");
  expect(await (await compile("(concat($name, '.yaml'))")).render(bound)).toBe("web.yaml");
  await expect((await compile("(missing)")).render(bound)).rejects.toThrow("not text");
});

test("the built-in variables have Chainsaw's fields and types", async () => {
  const all = bound
    .with("test", testInfo(1, 0, { name: "quick", labels: { a: "b" } }))
    .with("step", stepInfo(2))
    .with("operation", operationInfo(3, 4))
    .with("timeouts", timeoutsInfo({ apply: 5000, assert: 90_000, cleanup: 0, delete: 0, error: 0, exec: 0 }));
  const fields = "[$test.metadata.name, $test.metadata.labels.a, $test.scenarioId, $operation.resourceId]";
  expect(await search(fields, null, all)).toEqual(["quick", "b", 0, 4]);
  expect(await search("[to_string($step.id), $step.id == `2`, $step.id > `1`]", null, all)).toEqual(["2", false, true]);
  expect(await (await templateOf("($timeouts.assert)")).renderText(all)).toBe("1m30s");
});

describe("an expectation", () => {
  const deployment = (metadata) => ({ apiVersion: "apps/v1", kind: "Deployment", metadata });
  const resolve = async (value, options) => (await compileExpectation(value, sourceOf, "jp", options)).resolve(bound);

  test("fills in its identity first, and the rest on each candidate", async () => {
    const { query, tree } = await resolve({ ...deployment({ name: "($name)" }), spec: { replicas: "(@)" } });
    expect(query).toEqual({ apiVersion: "apps/v1", kind: "Deployment", name: "web" });
    expect(tree.match(object, bound).verdict).toBe("matches");
    expect((await resolve(deployment({ name: "($name)" }), { template: false })).query.name).toBe("($name)");
  });

  test("selects by its labels, and refuses those that no object can have", async () => {
    expect((await resolve(deployment({ labels: { app: "($name)" } }))).query.labels).toEqual({ app: "web" });
    for (const labels of [{ app: "a b" }, { app: "('a b')" }, { "(upper(app))": "DB" }]) {
      await expect(resolve(deployment({ labels }))).rejects.toThrow("cannot be a label");
    }
  });

  test("refuses a kind without an apiVersion, which would match nothing", async () => {
    await expect(resolve({ kind: "Deployment", metadata: { name: "web" } })).rejects.toThrow("no apiVersion");
  });

  test("takes a blank namespace for the case's", async () => {
    const { query, tree } = await resolve(deployment({ namespace: "('')" }));
    expect(query.namespace).toBeUndefined();
    expect([object, deployment({})].map((one) => tree.match(one, bound).verdict)).toEqual(["matches", "mismatch"]);
  });

  test("without a kind has no query", async () => {
    const { constant } = await compileExpectation({ "($name)": "web" }, sourceOf, "jp");
    expect(constant.query).toBeUndefined();
    expect(constant.tree.match(null, bound).verdict).toBe("matches");
  });
});
