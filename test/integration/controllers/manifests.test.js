import { readdirSync } from "node:fs";
import { describe, expect } from "vitest";
import { readManifests } from "../../../src/formats/common/manifests.ts";
import { loadSetup } from "../../../src/formats/kuttl/suite.ts";
import { test } from "../../support/cli.js";

const account = (name) => `apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: ${name}\n`;
const places = (project, found) =>
  found.map(({ object, source }) => [object.metadata.name, source.file.replace(project.path(""), ""), source.line]);

test("a kustomization is rendered, and each object is traced to its file and line", async ({ project }) => {
  project.write({
    "rbac/accounts.yaml": `${account("a")}---\n# second\n${account("a-b")}`,
    "rbac/unlisted.yaml": account("unlisted"),
    "rbac/kustomization.yaml": "resources: [accounts.yaml]\n",
    "default/kustomization.yaml":
      "namePrefix: op-\nresources: [../rbac]\nconfigMapGenerator: [{name: c, options: {disableNameSuffixHash: true}}]\n",
  });
  const found = await readManifests(project.path("default"), {});
  expect(places(project, found)).toEqual([
    ["op-a", "/rbac/accounts.yaml", 1],
    ["op-a-b", "/rbac/accounts.yaml", 7],
    ["op-c", "/default/kustomization.yaml", undefined],
  ]);
  expect(found[0].object.metadata).toEqual({ name: "op-a" });
  expect(readdirSync(project.path("default"))).toEqual(["kustomization.yaml"]);
  expect(await readManifests(project.path("default/kustomization.yaml"), {})).toEqual(found);
});

test("a plain folder is read with its subfolders and Lists", async ({ project }) => {
  const list = "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ServiceAccount, metadata: {name: b}}\n";
  project.write({ "m/a.yaml": account("a"), "m/more/b.yml": list, "m/README.md": "text" });
  expect(places(project, await readManifests(project.path("m"), {}))).toEqual([
    ["a", "/m/a.yaml", 1],
    ["b", "/m/more/b.yml", 4],
  ]);
});

test.for([
  ["k", { "k/kustomization.yaml": "resources: [gone.yaml]\n" }, /cannot render .*k: .*gone\.yaml/],
  ["k", { "k/kustomization.yaml": "resource: []\n" }, /cannot render \S+: invalid Kustomization: .*"resource"$/],
  ["k", { "k/in/kustomization.yaml": "resources: []\n" }, /has no kustomization of its own/],
  ["k", { "k/a.yaml": "a: b\n" }, /it has no kind/],
  ["none", {}, /cannot read .*none/],
])("%s with %j is refused", async ([path, files, message], { project }) => {
  project.write(files);
  await expect(readManifests(project.path(path), {})).rejects.toThrow(message);
});

describe("a suite's set-up", () => {
  const crd = (name) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name },
    spec: { names: { kind: "A" } },
  });

  async function load(fields) {
    const warnings = [];
    const { setup } = await loadSetup({ fields, at() {} }, { warn: (message) => warnings.push(message) });
    return { objects: setup.map(({ object }) => object), warnings };
  }

  test("takes kubebuilder's folders, with their patches, and only the CRDs for crdDir", async ({ project }) => {
    project.write({
      "crd/bases/a.yaml": crd("a"),
      "crd/patches/a.yaml": { ...crd("a"), spec: { scope: "Cluster" } },
      "crd/kustomizeconfig.yaml": "nameReference: []\n",
      "crd/kustomization.yaml": "resources: [bases/a.yaml]\npatches: [{path: patches/a.yaml}]\n",
      "default/account.yaml": account("op"),
      "default/kustomization.yaml": "resources: [../crd, account.yaml]\n",
    });
    const patched = { ...crd("a"), spec: { names: { kind: "A" }, scope: "Cluster" } };
    for (const folder of ["crd", "default"])
      expect(await load({ crdDir: project.path(folder) })).toEqual({ objects: [patched], warnings: [] });
    expect((await load({ manifestDirs: [project.path("default")] })).objects).toHaveLength(2);
  });

  test.for([
    ["[a.yaml]", /CustomResourceDefinition b is applied, though/],
    ["[gone.yaml]", /read as they are, since kubectl kustomize cannot render/],
  ])("still gets every CRD that kuttl would install, with resources %s", async ([listed, warning], { project }) => {
    project.write({ "a.yaml": crd("a"), "b.yaml": crd("b") });
    project.write({ "kustomization.yaml": `kind: Kustomization\nresources: ${listed}\n` });
    const expected = { objects: [crd("a"), crd("b")], warnings: [expect.stringMatching(warning)] };
    expect(await load({ crdDir: project.directory })).toEqual(expected);
  });
});
