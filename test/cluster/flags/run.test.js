import { expect } from "vitest";
import { script, test, v1 } from "../../support/cli.js";

test.concurrent("--start-kudo looks for KUDO's manager", async ({ project }) => {
  project.write({ "t/a/0-a.yaml": script("true") });
  const result = await project.run("test t --skip-delete --start-kudo", {
    cluster: "bare",
    env: { PATH: "/usr/bin:/bin" },
  });
  expect(result).toMatchObject({ code: 1, output: expect.stringContaining("KUDO's manager must be on PATH") });
});

test.concurrent.for([
  ["stable", 1],
  ["disruptive", 0],
])("with --stability %s, a finding that a disruption excuses gives %i", async ([level, code], { project }) => {
  project.write({
    "seatrial.yaml": v1.testSuite({ monitors: { only: ["outage"], modules: [{ path: "outage.mjs" }] } }),
    "outage.mjs": 'export default { whenDisruptive: "observe", evaluate: () => [{ message: "it was down" }] }',
  });
  expect(await project.run(`monitor --stability ${level} -- true`, { cluster: "bare" })).toMatchObject({ code });
});
