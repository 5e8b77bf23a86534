// What is wrong with a step's faults is found without a cluster.
import { expect } from "vitest";
import { configMap, test, testStep, v1 } from "../../support/cli.js";

const controllers = [{ name: "manager", command: "true" }];
const inCase = (fault) => `apiVersion: seatrial/v1\nkind: TestStep\nfaults:\n  - ${fault}\n`;

test("lint names each mistake, with its line", async ({ project }) => {
  const mistakes = [
    ["{at: {}}", 'a fault needs "do"'],
    ["{do: slow}", 'must be one of crash, fail, lose-reply, lag, hide, rewind, not "slow"'],
    ["{do: crash}", 'crash needs "at"'],
    ["{do: hide, kinds: [Pod], for: 1s}", 'hide has no "for"; it takes kinds'],
    ["{do: lag}", 'lag needs "kinds"'],
    ["{do: rewind, before: 1, after: 1}", 'rewind needs one of "before" and "after"'],
    ["{do: rewind, after: 2}", "there is no step 2 to go back to; the steps so far are 1"],
    ["{do: fail, at: {verb: delete, changes: [spec]}}", "a delete changes no fields"],
    ["{do: fail, at: {kind: Lease}}", "faults leave Leases alone"],
    ["{do: fail, at: {ocurrence: 2}}", 'did you mean "occurrence"?'],
    ["{do: fail, at: {}, controller: manger}", 'no controller "manger"; did you mean "manager"?'],
    ["{do: hide, kinds: [StatefulSets]}", 'there is no kind StatefulSets; did you mean "StatefulSet"?'],
  ];
  project.write({ "seatrial.yaml": v1.testSuite({ testDirs: ["t"], controllers }) });
  for (const [i, [fault]] of mistakes.entries()) project.write({ [`t/c${i}/01-fault.yaml`]: inCase(fault) });
  const { code, output } = await project.run("lint");
  for (const [i, [, says]] of mistakes.entries())
    expect(output.split("\n").find((line) => line.includes(`c${i}/01-fault.yaml:4`))).toContain(says);
  expect(code).not.toBe(0);
});

test("faults and settled need controllers", async ({ project }) => {
  project.write({
    "t/a/00-fault.yaml": inCase("{do: crash, at: {}}"),
    "t/b/00-assert.yaml": v1.testAssert({ settled: "1s" }),
  });
  const { output } = await project.run("lint t");
  expect(output).toContain("a fault needs an operator that seatrial runs");
  expect(output).toContain("settled needs an operator that seatrial runs");
});

test("a file of faults joins a step without renaming it, but another TestStep cannot", async ({ project }) => {
  const step = { "t/a/01-install.yaml": [testStep({ commands: [{ script: "true" }] }), configMap("a")] };
  project.write({ "seatrial.yaml": v1.testSuite({ testDirs: ["t"], controllers }), ...step });
  const before = await project.run("list --json");
  expect(before.stdout).toContain("1-install");
  project.write({
    "t/a/01-fault.yaml": inCase("{do: crash, at: {}}"),
    "t/a/01-more.yaml": inCase("{do: fail, at: {}}"),
  });
  expect(await project.run("list --json")).toMatchObject({ code: 0, stdout: before.stdout });
  project.write({ "t/a/01-more.yaml": `${inCase("{do: fail, at: {}}")}commands: []\n` });
  expect((await project.run("lint")).output).toContain("the step already has a TestStep");
});
