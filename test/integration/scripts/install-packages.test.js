// With stand-ins for dpkg-query and apt-get, and nothing else on PATH, so that nothing is really installed.
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { test } from "../../support/cli.js";

const program = fileURLToPath(new URL("../../../scripts/install-packages.js", import.meta.url));

function install(project, uid, states, aptStatus = 0) {
  project.write({
    ".ci/a-packages": "# Why.\ngit\nsocat\n",
    ".ci/b-packages": "ser2net\n",
    "bin/dpkg-query": `#!/bin/sh\nprintf '${states.join("\\n")}\\n'`,
    "bin/apt-get": `#!/bin/sh\necho "$*" >> calls; exit ${aptStatus}`,
    "user.cjs": `process.getuid = () => ${uid};`,
  });
  return project.run([], { program, env: { PATH: project.path("bin"), NODE_OPTIONS: "--require ./user.cjs" } });
}

const some = ["git installed", "socat config-files"];

test("root gets what is missing or was removed", async ({ project }) => {
  expect(await install(project, 0, some)).toMatchObject({ code: 0 });
  expect(project.read("calls")).toMatch(/^update.*\ninstall .*recommends socat ser2net\n$/);
});

test("a failed install stops the tests", async ({ project }) => {
  expect(await install(project, 0, some, 100)).toMatchObject({ code: 100 });
});

test("another user gets the command", async ({ project }) => {
  const stderr = expect.stringMatching(/sudo sh -c 'apt-get update .* socat ser2net'\n$/);
  expect(await install(project, 1000, some)).toMatchObject({ code: 1, stderr });
  expect(project.has("calls")).toBe(false);
});

test("with all installed, nothing is needed", async ({ project }) => {
  const all = ["git installed", "socat installed", "ser2net installed"];
  expect(await install(project, 1000, all)).toMatchObject({ code: 0, output: "" });
});
