import { readdirSync } from "node:fs";
import { expect } from "vitest";
import { configMap, test } from "../../support/cli.js";
import { explore, shop, shopProject } from "./support.js";

const slow = { timeout: 400_000 };

test("each kind of bug is found, and saved as a case that fails until it is fixed", slow, async ({ project }) => {
  const bugs = "keeps-key,skips-secret,unwatched";
  project.write(shopProject());
  const { code, output, findings } = await explore(project, "--report xml,html", bugs);
  expect(findings.map(({ title, category }) => `${category}: ${title}`).sort(), output).toEqual([
    expect.stringMatching(/^arguable: Secret corner is not made again/),
    expect.stringMatching(/^bug: ConfigMap corner is not made again/),
    expect.stringMatching(/^bug: ConfigMap corner keeps data.motto after an update/),
    expect.stringMatching(/^bug: Secret corner is missing after a/),
  ]);
  expect(code).toBe(1);
  // The rollback of a field that was set is shrunk to its removal.
  expect(output).toContain("done: create Shop corner, remove spec.motto\n");
  expect(output).toContain("the write that was lost: create Secret corner");
  expect(output).toMatch(/a missed wake-up: nothing changed for 4/);
  expect(project.read("kuttl-report.xml")).toContain("keeps data.motto");
  for (const text of [output, project.read("record/events.jsonl"), project.read("kuttl-report.html")])
    expect(text).not.toContain("-of-shop");

  const saved = findings.flatMap(({ folder, id }) => (folder ? id : [])).sort();
  expect(readdirSync(project.path("seatrial-findings"))).toEqual(saved);
  expect(saved).toHaveLength(3);
  const rerun = (BUG, timeout) =>
    project.run(`test --local seatrial-findings --timeout ${timeout} --monitors off`, { env: { BUG } });
  const before = await rerun(bugs, 6);
  expect(before.output).toMatch(/3 failed/);
  const after = await rerun("", 90);
  expect(after.output).toMatch(/3 passed/);
  expect(after.code).toBe(0);
});

test("a controller that dies is a finding, and the search goes on", slow, async ({ project }) => {
  project.write(shopProject());
  const { code, output, findings, trials, summary } = await explore(project, "", "dies");
  expect(
    findings.map(({ title }) => title),
    output,
  ).toEqual(["the controller panics"]);
  expect(output).toContain("the motto has no length");
  expect(findings[0].folder).toBeDefined();
  expect(trials["create Shop corner and delete its ConfigMap corner"]).toBe("passed");
  expect([code, summary.left]).toEqual([1, 0]);
});

test("a suite's case is a workload, and an excused finding fails nothing", slow, async ({ project }) => {
  project.write({
    ...shopProject(),
    "shared/extra.yaml": configMap("extra"),
    "tests/opens/00-create.yaml": [
      shop(),
      { apiVersion: "kuttl.dev/v1beta1", kind: "TestStep", apply: ["../../shared/extra.yaml"] },
    ],
    "tests/opens/00-assert.yaml": { apiVersion: "v1", kind: "Secret", metadata: { name: "corner" } },
  });
  const first = await explore(project, "tests --fail-fast", "skips-secret");
  expect(
    first.findings.map(({ done }) => done),
    first.output,
  ).toEqual([expect.stringMatching(/^run opens up to its step 1; /)]);
  expect(first.output).toContain("tests/opens/00-assert.yaml:1");
  const [{ id, folder }] = first.findings;
  expect(project.read(`${folder}/00-create.yaml`)).toContain("../../tests/../shared/extra.yaml");
  expect(first.code).toBe(1);

  project.write(shopProject({ exceptions: [{ finding: id, reason: "the cashier makes it" }] }));
  const second = await explore(project, "tests", "skips-secret");
  expect(second.output).toMatch(/Excused:\n.*Secret corner is missing.*\n +the cashier makes it/);
  expect(second.code).toBe(0);
});
