import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { describe, expect } from "vitest";
import { partOf } from "../../support/cases.js";
import { configMap, script, test } from "../../support/cli.js";
import { keep, onBare } from "../kuttl/support.js";

describe.concurrent("builtin:cluster", () => {
  test("passes on a whole cluster", async ({ project }) => {
    const { code, stdout } = await project.run("test builtin:cluster --timeout 90 --parallel 9", { cluster: "local" });
    expect(stdout).toMatch(/^9 passed, 0 failed/m);
    expect(code).toBe(0);
  });

  test("fails what a bare API server does not give", async ({ project }) => {
    const { stdout } = await project.run(
      "test builtin:cluster --timeout 2 --skip-delete --exclude rbac|custom",
      onBare,
    );
    expect(stdout).toMatch(/^0 passed, 7 failed/m);
  });
});

test.concurrent.for([
  ["builtin:nothing", "there are builtin:cluster and builtin:operator"],
  ["builtin:operator", "pass --sample FILE"],
])("%s is refused", async ([name, says], { project }) => {
  expect(await project.run(`test ${name}`, onBare)).toMatchObject({ code: 2, stderr: expect.stringContaining(says) });
});

describe.concurrent("a suite in git", () => {
  function repository(project) {
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
        cwd: project.path("repo.git"),
      });
    project.write({ "repo.git/e2e/c/0-a.yaml": configMap("a") });
    git("init", "--quiet");
    git("add", ".");
    git("commit", "--quiet", "-m", "good");
    git("tag", "good");
    project.write({ "repo.git/e2e/c/0-a.yaml": script("false") });
    git("commit", "--quiet", "-am", "bad");
    return `file://${project.path("repo.git")}`;
  }

  test("is taken at its ref and path", async ({ project }) => {
    const url = repository(project);
    expect(partOf((await project.run(`test ${url}//e2e?ref=good ${keep}`, onBare)).stdout, "c").verdict).toBe("PASS");
    expect(partOf((await project.run(`test ${url}//e2e?ref=HEAD ${keep}`, onBare)).stdout, "c")).toMatchObject({
      verdict: "FAIL",
      text: expect.stringContaining(`rerun: seatrial test '${url}//e2e?ref=HEAD'`),
    });
  });

  test.for([
    ["//e2e?ref=missing", "cannot fetch"],
    ["//e2e?ref=--upload-pack=true", "cannot fetch"],
    ["//../..", "there is no folder"],
  ])("is refused for %s", async ([end, says], { project }) => {
    expect(await project.run(`list ${repository(project)}${end}`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(says),
    });
  });
});

test.concurrent("in GitHub Actions a failure is an annotation and a summary, and output is no command", async ({
  project,
}) => {
  project.write({
    "t/a,b/0-a.yaml": script("echo '##[error]<b>'\n::error::forged 2>/dev/null"),
    "t/good/0-a.yaml": script("true"),
  });
  const env = {
    GITHUB_ACTIONS: "true",
    GITHUB_WORKSPACE: project.directory,
    GITHUB_STEP_SUMMARY: project.path("summary.md"),
  };
  const { stdout } = await project.run(`test t ${keep}`, { ...onBare, env });
  const [command, ...others] = stdout.split("\n").filter((line) => /^\s*::|##\[/.test(line));
  expect(command).toMatch(
    /^::error file=t\/a%2Cb\/0-a.yaml,line=\d+,title=a%2Cb failed in step 0-a::the command exited .*%0A/,
  );
  expect(others).toEqual([]);
  expect(project.read("summary.md")).toMatch(/1 passed, 1 failed.*<summary>a,b: failed in step 0-a.*&#60;b&#62;/s);
});

test.concurrent("init writes a suite that loads, and never over another", async ({ project }) => {
  const example = (path) => fileURLToPath(new URL(`../../../examples/operator/${path}`, import.meta.url));
  expect(await project.run("init")).toMatchObject({ code: 2, stderr: expect.stringContaining("there is no CRD") });
  const flags = ["--crd-dir", example("crds"), "--samples", example("sample.yaml")];
  expect((await project.run(["init", ...flags])).code).toBe(0);
  expect((await project.run("lint --strict")).stdout).toBe("1 case: 0 errors, 0 warnings\n");
  project.write({ "seatrial.yaml": "mine" });
  expect((await project.run(["init", ...flags])).code).toBe(2);
  expect(project.read("seatrial.yaml")).toBe("mine");
});
