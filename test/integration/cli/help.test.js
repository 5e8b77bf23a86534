// The help is the command line's contract, so any change to it must be seen.
import { test } from "../../support/cli.js";

const commands = `test assert lint list report run console monitor clean select collect init schema`.split(" ");
const nested = [
  "get objects",
  "cluster up",
  "history import",
  "history crawl github",
  "select evaluate",
  "manifest job",
];

test.concurrent.for(["", ...commands, ...nested])("the help of seatrial %s", async (command, { project, expect }) => {
  const { stdout, code } = await project.run(`${command} --help`.trim());
  expect(code).toBe(0);
  await expect(stdout).toMatchFileSnapshot(`snapshots/help-${command.replaceAll(" ", "-") || "seatrial"}.txt`);
});

test("the help of seatrial test, with all flags", async ({ project, expect }) => {
  await expect((await project.run("test --help-all")).stdout).toMatchFileSnapshot("snapshots/help-test-all.txt");
});
