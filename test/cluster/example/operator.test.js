import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { load } from "js-yaml";
import { beforeAll, describe, expect } from "vitest";
import { apiOf, unique } from "../../support/api.js";
import { test, v1 } from "../../support/cli.js";

const example = fileURLToPath(new URL("../../../examples/operator", import.meta.url));
const written = load(readFileSync(join(example, "seatrial.yaml"), "utf8"));
const [{ build, ...controller }] = written.controllers;
const suite = { ...written, controllers: [controller] };

// Once, by the suite's own build, as the runs below share the result.
beforeAll(() => {
  execFileSync("sh", ["-c", build], { cwd: example, stdio: "pipe" });
});

function copyExample(project, settings, files) {
  for (const name of ["crds", "tests", "sample.yaml"])
    cpSync(join(example, name), project.path(name), { recursive: true });
  symlinkSync(join(example, "dist"), project.path("dist"));
  return project.write({ "seatrial.yaml": { ...suite, ...settings }, ...files });
}

test("the example passes its suite", async ({ project }) => {
  const { code, output } = await copyExample(project, { timeout: 60 }).run("test", { cluster: "local" });
  expect(code, output).toBe(0);
  expect(output).toContain("6 passed, 0 failed");
});

/** No operator is left to do it. */
async function clear(namespace) {
  const api = apiOf("local");
  const site = `/apis/example.com/v1/namespaces/${namespace}/websites/shop`;
  const role = `/apis/rbac.authorization.k8s.io/v1/clusterroles/website-viewer:${namespace}:shop`;
  if (await api.get(site)) await api.patch(site, { metadata: { finalizers: null } });
  if (await api.get(role)) await api.delete(role);
  await api.delete(`/api/v1/namespaces/${namespace}`);
}

/** Each run's operator keeps to one namespace, so that they can share the cluster. */
async function runWith(bug, name, project, files, args = []) {
  const namespace = unique(bug);
  await apiOf("local").create("/api/v1/namespaces", { metadata: { name: namespace } });
  copyExample(project, { namespace, timeout: 60, delete: "none" }, files);
  const env = { BUG: bug, WATCH_NAMESPACE: namespace };
  const result = await project.run(["test", "--test", `^${name}$`, ...args], { cluster: "local", env });
  await clear(namespace);
  return result;
}

/** Only the step that is to fail gets a short limit, so that a slow machine cannot fail an earlier one. */
function impatient(file) {
  const [first, ...rest] = readFileSync(join(example, "tests", file), "utf8").split("---\n");
  return { [`tests/${file}`]: [{ ...load(first), timeouts: { assert: "15s", delete: "5s" } }, ...rest] };
}

describe.concurrent("a planted bug is caught, and its cause named", () => {
  test.for([
    [
      "wrong-image",
      "serves/00-create.yaml",
      [/expected\W+nginx:1\.27/, /seatrial-image-pull/, /ImagePullBackOff|ErrImagePull/],
    ],
    [
      "stale-status",
      "serves/00-create.yaml",
      [/status\.readyReplicas/, /RollingOut/, /0 +by website-operator|as website-operator wrote it/],
    ],
    ["no-restore", "heals/01-break.yaml", [/01-assert\.yaml:\d+: .*Service shop/]],
    ["stuck-finalizer", "cleans-up/01-delete.yaml", [/Website shop/, /finalizer.*example\.com\/viewer-role/]],
    ["leak", "cleans-up/01-delete.yaml", [/01-errors\.gotmpl\.yaml:\d+: .*ClusterRole website-viewer:/]],
    ["crash", "updates/01-update.yaml", [/website-operator exited with status 1/, /TypeError: cannot compare/]],
  ])("%s", async ([bug, file, causes], { project }) => {
    const { code, output } = await runWith(bug, file.split("/")[0], project, impatient(file));
    expect(code, output).toBe(1);
    for (const cause of causes) expect(output).toMatch(cause);
  });
});

test("the hot loop fails a run whose case passes", async ({ project }) => {
  // The operator logs each write. The case waits for enough of them, however slow the machine.
  const logs = [{ controller: "website-operator", matches: "(.*2 of 2 pods are ready\\n){50}" }];
  const files = { "tests/serves/01-assert.yaml": v1.testAssert({ logs }) };
  const { code, output } = await runWith("hot-loop", "serves", project, files);
  expect(output).toMatch(/^PASS {2}serves .*website-operator is in a hot loop: it wrote Website shop/ms);
  expect(code).toBe(1);
});

describe("builtin:operator", () => {
  const flags = ["builtin:operator", "--sample", "sample.yaml"];

  test("passes the example, as does the suite that init writes", async ({ project }) => {
    copyExample(project, {});
    rmSync(project.path("seatrial.yaml"));
    expect((await project.run("init")).code).toBe(0);
    project.write({ "seatrial.yaml": { ...suite, timeout: 60 } });
    const { code, output } = await project.run(["test", "test/seatrial", ...flags], { cluster: "local" });
    expect(output).toContain("6 passed, 0 failed");
    expect(code).toBe(0);
  });

  test.concurrent.for([
    ["wrong-image", "becomes-ready", "Website shop is not ready"],
    ["hot-loop", "is-quiet-at-rest", "never stopped writing"],
    ["no-restore", "restores-a-deleted-child", "did not make it again"],
    ["stuck-finalizer", "deletes-cleanly", "held by the finalizer"],
  ])("catches %s", async ([bug, name, says], { project }) => {
    const { code, output } = await runWith(bug, name, project, {}, [...flags, "--timeout", "15"]);
    expect(output).toContain(says);
    expect(code).toBe(1);
  });
});
