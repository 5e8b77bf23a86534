// Runs the scripts of action.yml as GitHub's runner does. The steps that use another action only have their inputs noted.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { load } from "js-yaml";
import { expect, inject } from "vitest";
import { configMap, script, test } from "../../support/cli.js";

const action = load(readFileSync("action.yml", "utf8"));

/** Gives each step by its name: a script's `code` and `stdout`, or the inputs for another action. */
async function runAction(project, given, stopsAfter) {
  project.write({ "temp/": "", "cache/seatrial/kubernetes/etcd": "", path: "" });
  const inputs = { "working-directory": ".", name: "n", ...given };
  const context = { inputs, steps: {}, github: { run_id: 7, run_attempt: 1 } };
  const fill = (text) =>
    text.replace(/\$\{\{ (.*?) \}\}/g, (_, path) => path.split(".").reduce((at, key) => at?.[key], context) ?? "");
  const fillAll = (map = {}) => Object.fromEntries(Object.entries(map).map(([key, text]) => [key, fill(text)]));
  const results = {};
  for (const step of action.runs.steps) {
    results[step.name] = fillAll(step.with);
    if (!step.run) continue;
    project.write({ output: "", "step.sh": fill(step.run) });
    const env = {
      ...process.env,
      PATH: [...project.read("path").split("\n").filter(Boolean), process.env.PATH].join(":"),
      KUBECONFIG: inject("bareKubeconfig"),
      XDG_CACHE_HOME: project.path("cache"),
      ...{ RUNNER_TEMP: project.path("temp"), GITHUB_ACTIONS: "true", GITHUB_ACTION_PATH: resolve(".") },
      ...{ GITHUB_PATH: project.path("path"), GITHUB_OUTPUT: project.path("output") },
      ...{ GITHUB_WORKSPACE: project.directory, GITHUB_STEP_SUMMARY: project.path("summary") },
      ...fillAll(step.env),
    };
    const cwd = project.path(fill(step["working-directory"] ?? "."));
    const args = ["--noprofile", "--norc", "-e", "-o", "pipefail", project.path("step.sh")];
    const { code = 0, stdout, stderr } = await promisify(execFile)("bash", args, { cwd, env }).catch((error) => error);
    const outputs = Object.fromEntries(
      [...project.read("output").matchAll(/^(.*?)=(.*)/gm)].map((one) => one.slice(1)),
    );
    context.steps[step.id] = { outputs };
    results[step.name] = { code, stdout, stderr, outputs };
    if (step.id === stopsAfter && step.id) break;
  }
  return results;
}

test("no script holds an expression, which GitHub would paste into it", () => {
  expect(action.runs.steps.filter(({ run }) => run?.includes("${{"))).toEqual([]);
});

test.concurrent.for([
  [0, configMap("a")],
  [1, script("false")],
])(
  "a run that exits with %i leaves a page and a history, and its arguments stay text",
  async ([code, step], { project }) => {
    const folder = `it's "$(touch pwned)" *`;
    project.write({ [`my app/${folder}/case/0-a.yaml`]: step });
    const steps = await runAction(project, {
      "working-directory": "my app",
      args: `  ${folder} \r\n\r\n--skip-delete`,
    });
    expect(steps["Run the suite"], steps["Run the suite"].stderr).toMatchObject({ code });
    expect(steps["Run the suite"].stdout.includes("::error file=my app/")).toBe(code === 1);
    expect(project.has("my app/pwned")).toBe(false);
    expect(project.read("summary").match(/### seatrial/g)).toHaveLength(1);
    expect(readFileSync(steps["Upload the page"].path, "utf8")).toMatch(/^<!doctype html>/i);
    for (const cache of ["the history", "the Kubernetes binaries"]) {
      const [restored, saved] = [steps[`Restore ${cache}`], steps[`Save ${cache}`]];
      expect([existsSync(saved.path), saved.path], cache).toEqual([true, restored.path]);
      expect(saved.key.startsWith(restored["restore-keys"]), cache).toBe(true);
    }
  },
);

test.concurrent.for([
  ["--local\n--shard=1/2", 0],
  ["--shard\r\n1/2", 0],
  ["--record=mine", 2],
])("%j caches no history, and ends the preparation with %i", async ([args, code], { project }) => {
  const steps = await runAction(project, { args }, "prepare");
  const prepared = steps["Choose the folders and cache keys"];
  expect([prepared.code, prepared.outputs.history]).toEqual([code, undefined]);
});
