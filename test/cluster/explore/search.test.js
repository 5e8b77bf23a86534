import { expect } from "vitest";
import { test, v1 } from "../../support/cli.js";
import { explore, shop, shopProject } from "./support.js";

const slow = { timeout: 400_000 };

test(
  "a correct operator passes, also where it is slow, and a search goes on where it stopped",
  slow,
  async ({ project }) => {
    project.write(shopProject({ patience: "8s" }));
    const running = project.start("explore --verbose", { env: { BUG: "polls" } });
    await expect.poll(running.output, { timeout: 120_000, interval: 50 }).toMatch(/PASS.*\n(.*\n)*PASS/);
    running.child.kill("SIGINT");
    const stopped = await running.finished;
    expect(stopped.output).toMatch(/interrupted with \d+ trials? left/);
    expect(stopped.code).toBe(130);

    const { code, output, findings, trials, summary } = await explore(project, "--verbose", "polls");
    expect(output).toMatch(/going on after \d+ trials of an earlier run/);
    expect(output).not.toContain("PASS  create Shop corner; no fault");
    expect(findings, output).toEqual([]);
    const passed = Object.keys(trials)
      .filter((name) => trials[name] === "passed")
      .join("\n");
    for (const words of [
      "kill the",
      "fail the",
      "lose the answer",
      "lag by",
      "hide that",
      "set spec.motto",
      "delete its ConfigMap",
      "create it again",
    ])
      expect(passed, output).toContain(words);
    // The operator does nothing with a label, so its change cannot be judged.
    expect(summary.notTested).toContainEqual({ reason: "the change shows in no object", count: 2 });
    expect([code, summary.left, project.has(".seatrial/explore/progress.json")]).toEqual([0, 0, false]);
  },
);

test("it stops when the time is up, and results about other code are not kept", slow, async ({ project }) => {
  project.write(shopProject());
  const first = await explore(project, "--max-time 1s --seed 7 --shard 1/1 --parallel 2");
  expect(first.output).toContain("no trial could be judged");
  expect([first.code, first.summary.left, first.summary.seed]).toEqual([2, 1, "7"]);
  project.write({ "operator.js": `${project.read("operator.js")}// Changed.\n` });
  expect((await explore(project, "--max-time 1s --seed 7 --shard 1/1")).output).toContain("starting over");
});

test.concurrent("if nothing can be judged, it says what holds the controller up", slow, async ({ project }) => {
  const stuck = 'console.log("watching"); console.log("level=error msg=no-lease"); setInterval(() => {}, 1000);\n';
  project.write({ ...shopProject({ patience: "1s" }), "operator.js": stuck });
  expect(await explore(project, "")).toMatchObject({
    code: 2,
    output: expect.stringMatching(/no trial could be judged\n+ *cause: shops logged: no-lease\n/),
  });
});

test.concurrent("what it cannot run is an error, with the file", async ({ project }) => {
  project.write({ "seatrial.yaml": v1.testSuite({}) });
  expect(await explore(project, "--restart")).toMatchObject({
    code: 2,
    output: expect.stringMatching(/seatrial.yaml: .*`controllers:`/),
  });
  project.write({ ...shopProject(), "nameless.yaml": { ...shop(), metadata: {} } });
  expect(await explore(project, "--sample shops.yaml")).toMatchObject({
    code: 2,
    output: expect.stringContaining("there is no sample shops.yaml"),
  });
  expect(await explore(project, "--sample nameless.yaml")).toMatchObject({
    code: 2,
    output: expect.stringMatching(/nameless.yaml:\d+: metadata.name/),
  });
  project.write({ "operator.js": "process.exit(3);\n" });
  expect(await explore(project, "")).toMatchObject({ code: 2, output: expect.stringContaining("before it was ready") });
});
