import { expect } from "vitest";
import { script, test, v1 } from "../../support/cli.js";

test.concurrent("--start-kudo looks for KUDO's manager", async ({ project }) => {
  project.write({ "t/a/0-a.yaml": script("true") });
  const result = await project.run("test t --monitors off --skip-delete --start-kudo", {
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

// seatrial itself never asks for compressed replies, but kubectl does.
test.concurrent.for([
  [["--kube-disable-compression"], 0],
  [[], 1],
])("with %j, a command's search for disable-compression in its kubeconfig gives %i", async (row, { project }) => {
  const [flags, code] = row;
  project.write({ "t/a/0-a.yaml": script('grep -q "disable-compression.*true" "$KUBECONFIG"') });
  expect(await project.run(["test", "t", "--skip-delete", ...flags], { cluster: "bare" })).toMatchObject({ code });
});
