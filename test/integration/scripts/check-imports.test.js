import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../support/processes.js";

function check(files) {
  const root = scratch();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  const { status, stderr } = spawnSync(process.execPath, ["scripts/check-imports.js", root], { encoding: "utf8" });
  return { status, faults: stderr.replaceAll(`${root}/`, "").split("\n").filter(Boolean).sort() };
}

test("imports in the allowed direction pass", () => {
  const files = {
    "report/a.ts": 'import "node:fs"; import "./b.ts"; import "../record/a.ts"; import "../data/a.ts";',
    "formats/kuttl/deep/a.ts": 'import "../b.ts"; import "../../../plan/a.ts"; // import "../../../kube/a.ts";',
  };
  expect(check(files)).toEqual({ status: 0, faults: [] });
});

test("every way of importing against it is named, with its line", () => {
  const files = {
    "report/a.ts": '\nimport type { A } from "../engine/a.ts";',
    "checks/a.ts": 'export const load = () => import("../kube/a.ts");',
    "data/a.ts": 'export * from "../cli/a.ts";',
    "formats/kuttl/a.ts": 'import "../other/a.ts";',
    "stray/a.ts": "",
  };
  expect(check(files)).toEqual({
    status: 1,
    faults: [
      "checks/a.ts:1: checks may not import ../kube/a.ts",
      "data/a.ts:1: data may not import ../cli/a.ts",
      "formats/kuttl/a.ts:1: formats may not import ../other/a.ts",
      "report/a.ts:2: report may not import ../engine/a.ts",
      expect.stringContaining("stray is not a known folder"),
    ],
  });
});

test("a cycle is named, even one of types or of dynamic imports", () => {
  const files = {
    "engine/a.ts": 'import type { B } from "./b.ts";',
    "engine/b.ts": 'const a = () => import("./a.ts");',
  };
  expect(check(files).faults).toEqual(["import cycle: engine/a.ts -> engine/b.ts -> engine/a.ts"]);
});

test("only the command line may use commander", () => {
  const files = { "cli/a.ts": 'import "commander";', "runner/a.ts": 'import "commander";' };
  expect(check(files).faults).toEqual(["runner/a.ts:1: runner may not import commander"]);
});
