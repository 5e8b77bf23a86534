import { expect, test } from "vitest";
import { Catalog } from "../../../src/formats/rego/catalog.ts";
import { Resources } from "../../../src/formats/rego/resources.ts";
import { compile, moduleOf } from "./support.js";

const kind = (apiVersion, name, verbs = ["list", "watch"]) => ({
  apiVersion,
  kind: name,
  plural: `${name.toLowerCase()}s`,
  namespaced: true,
  verbs,
});
const served = [
  kind("v1", "Pod"),
  kind("a.io/v2", "Gadget"),
  kind("a.io/v1", "Gadget"),
  kind("a.io/v1", "Widget"),
  kind("metrics.k8s.io/v1", "Pod", ["list"]),
];
const runtime = { allServed: async () => served, read: async () => [], brokenApis: () => [] };

const policy = `package lib
get(kind, id) = found {
  parts := split(id, "/")
  space := object.get(data.resources, parts[0], {})
  all := object.get(space, kind, {})
  found := all[parts[1]]
} else = data.resources[kind][id]`;

test("a check watches no more than it can read, and says whether a pass may be an absence", async () => {
  const expected = {
    "error { not data.resources.pods.a.status }": [false, "v1 Pod default"],
    "error { data.resources.shop.pods.a }": [true, "v1 Pod shop"],
    "gone { count(data.resources.pods) == 0 }\nerror { not gone }": [true, "v1 Pod default"],
    "error { data.resources[_].gadgets[_] }": [true, "a.io/v2 Gadget every namespace"],
    "error { data.resources.widgets[_] }": [true, "a.io/v1 Widget default"],
    'error { not data.lib.get("pods", "a") }': [false, "v1 Pod default"],
    "skip { data.resources.pods.a }": [false, "v1 Pod default"],
    'error { data.resources.pods[".versions"] }': [false],
  };
  const modules = Object.keys(expected).map((text) => moduleOf(text));
  const program = await compile(modules, [moduleOf(policy)]);
  const found = {};
  for (const module of modules) {
    const { isAbsence, queries } = await Resources.of(
      program.testsOf(module),
      new Catalog([]),
      { params: {} },
      runtime,
    );
    found[module.text] = [isAbsence, ...queries.map((query) => Object.values(query).join(" "))];
  }
  expect(found).toEqual(expected);
});
