import { expect } from "vitest";
import { test } from "../../support/cli.js";
import { isAlive } from "../../support/processes.js";

test("what git starts to fetch a suite, such as a credential cache, outlives the run", async ({
  project,
  onTestFinished,
}) => {
  project.write({
    "bin/git": `#!/bin/sh\n[ $1 = fetch ] || exit 0\nsleep 300 > /dev/null 2>&1 & echo $! > ${project.path("pid")}; exit 1`,
  });
  const env = { PATH: `${project.path("bin")}:${process.env.PATH}` };
  const { stderr } = await project.run(`list git+file://${project.directory}//e2e`, { env });
  expect(stderr).toContain("cannot fetch");
  const pid = Number(project.read("pid"));
  onTestFinished(() => isAlive(pid) && process.kill(pid, "SIGKILL"));
  expect(isAlive(pid)).toBe(true);
});
