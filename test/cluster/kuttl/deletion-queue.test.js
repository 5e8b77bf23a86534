// The bare API server has no namespace controller, so these tests play one that is behind with its work.
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { apiOf, eventually, namespacePath } from "../../support/api.js";
import { configMap, script, v1 } from "../../support/cli.js";
import { held, onBare, test } from "./support.js";

const timeoutMs = 8000;

async function finalize(name) {
  const api = apiOf("bare");
  await api.replace(`${namespacePath(name)}/finalize`, { ...(await api.get(namespacePath(name))), spec: {} });
}

const reportConfigMaps = (name) => {
  const message = "Some resources are remaining: configmaps. has 1 resource instances";
  const conditions = [{ type: "NamespaceContentRemaining", status: "True", message }];
  return apiOf("bare").patch(`${namespacePath(name)}/status`, { status: { conditions } });
};

/** Runs two cases, lets the namespace of `early` go, and gives that of `late`. */
async function runWithLateCase(project, ...objects) {
  const note = (file) => script(`printf $NAMESPACE > ../../${file}`);
  project.write({ "seatrial.yaml": v1.testSuite({ timeouts: { cleanup: `${timeoutMs}ms` } }) });
  project.write({ "t/early/0-a.yaml": note("early"), "t/late/0-a.yaml": [note("late"), ...objects] });
  const run = project.start("test t --monitors off --parallel 2", onBare);
  for (const file of ["early", "late"]) {
    const phase = async () => (await apiOf("bare").get(namespacePath(project.read(file)))).status.phase;
    await eventually(async () => expect(await phase()).toBe("Terminating"));
  }
  await reportConfigMaps(project.read("late"));
  await sleep(timeoutMs / 4);
  await finalize(project.read("early"));
  return { run, late: project.read("late") };
}

describe.concurrent("a namespace whose time is up while the run's others are going", () => {
  test("gets more time if it only awaits its turn", async ({ project }) => {
    const { run, late } = await runWithLateCase(project);
    await sleep(timeoutMs);
    await finalize(late);
    expect(await run.finished).toMatchObject({ code: 0, stdout: expect.stringContaining("2 passed") });
  });

  test("fails once the cluster has stopped deleting", async ({ project }) => {
    const { run, late } = await runWithLateCase(project);
    const { code, stdout } = await run.finished;
    expect(stdout).toContain(`the namespace ${late} is still there after`);
    expect(code).toBe(1);
  });

  test("fails at once if an object holds it", async ({ project }) => {
    const { run, late } = await runWithLateCase(project, configMap("stuck", {}, held));
    const { code, stdout } = await run.finished;
    expect(stdout).toContain(`the namespace ${late} is still there after`);
    expect(stdout).toContain("ConfigMap stuck is still being deleted");
    expect(code).toBe(1);
  });
});
