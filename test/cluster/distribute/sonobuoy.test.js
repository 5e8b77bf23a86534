// Against a stand-in for Sonobuoy's worker, and a reader with the rules of Sonobuoy's own.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { XMLParser } from "fast-xml-parser";
import { describe } from "vitest";
import { parseYaml } from "../../../src/languages/yaml/read.ts";
import { eventually } from "../../support/api.js";
import { bin, script, test, testSuite } from "../../support/cli.js";

async function worker(project, onTestFinished) {
  const updates = [];
  const server = createServer(async (request, response) => {
    updates.push({ route: `${request.method} ${request.url}`, ...(await json(request)) });
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const env = {
    SONOBUOY: "true",
    SONOBUOY_RESULTS_DIR: project.path("results"),
    SONOBUOY_PROGRESS_PORT: `${server.address().port}`,
  };
  return { updates, env };
}

/** Each testcase that Sonobuoy would see in the folder that the done file names. */
function verdicts(project) {
  if (project.read("results/done") !== project.path("results")) throw new Error("the done file names another folder");
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "",
    isArray: (name) => /^test(suite|case)$/.test(name),
  });
  const cases = parser
    .parse(project.read("results/seatrial.xml"))
    .testsuites.testsuite.flatMap(({ testcase = [] }) => testcase);
  return Object.fromEntries(
    cases.map(({ name, failure, skipped }) => [name, skipped ? "skipped" : (failure?.message ?? "passed")]),
  );
}

/** Runs the definition's container, with folders of the project for its volumes. */
async function runPlugin(project, line, env, edit = () => {}) {
  const [{ value: plugin }] = parseYaml((await project.run(line)).stdout, "plugin");
  edit(plugin);
  for (const [name, text] of Object.entries(plugin["config-map"]))
    project.write({ [`pod/tmp/sonobuoy/config/${name}`]: text });
  const own = Object.fromEntries(
    plugin.spec.env.map(({ name, value }) => [name, value.replace(/^\//, project.path("pod/"))]),
  );
  const words = [...plugin.spec.command.slice(1), ...plugin.spec.args].map((word) => word.replaceAll("$$", "$"));
  return { plugin, ...(await project.run(words, { cluster: "bare", env: { ...env, ...own } })) };
}

describe.concurrent("as a plugin", () => {
  test("the printed definition reports progress, a failure and the done file", async ({
    project,
    expect,
    onTestFinished,
  }) => {
    const { updates, env } = await worker(project, onTestFinished);
    project.write({
      "t/good/00-a.yaml": script("true"),
      "t/bad/00-a.yaml": script("false"),
      "t/left/00-a.yaml": script("false"),
    });
    const { plugin, code, output } = await runPlugin(
      project,
      "manifest sonobuoy t --skip-delete --exclude ^left$",
      env,
    );
    expect(code, output).toBe(1);
    expect(plugin["sonobuoy-config"]).toMatchObject({
      driver: "Job",
      "result-format": "junit",
      "result-files": ["seatrial.xml"],
    });
    expect(verdicts(project)).toEqual({ good: "passed", bad: expect.stringMatching(/^failed in/), left: "skipped" });
    expect(updates[0].msg).toMatch(/^setting up/);
    expect(updates.at(-1)).toMatchObject({
      route: "POST /progress",
      total: 2,
      completed: 1,
      failures: ["bad"],
      errors: [],
    });
    expect((await project.run("report results")).stdout).toMatch(/^1 passed, 1 failed/m);
    expect(project.has("results/seatrial.html")).toBe(true);
  });

  test("a pass needs no worker to listen, and a run among its commands leaves the done file alone", async ({
    project,
    expect,
    onTestFinished,
  }) => {
    const { env } = await worker(project, onTestFinished);
    const nested = `'${process.execPath}' '${bin}' test absent; test ! -e "$SONOBUOY_RESULTS_DIR/done"`;
    project.write({ "t/a/00-a.yaml": script(nested) });
    const options = { cluster: "bare", env: { ...env, SONOBUOY_PROGRESS_PORT: "no port" } };
    expect(await project.run("test t --skip-delete", options)).toMatchObject({ code: 0 });
    expect(verdicts(project)).toEqual({ a: "passed" });
  });

  test.for([
    ["a bad config", { "kuttl-test.yaml": testSuite({ parallel: -1 }) }, /parallel cannot be negative/],
    ["no cases", {}, /holds no cases/],
    ["a failed set-up", { "kuttl-test.yaml": testSuite({ commands: [{ command: "false" }] }) }, /exited with status 1/],
  ])("%s is a failed testcase", async ([, files, message], { project, expect, onTestFinished }) => {
    const { updates, env } = await worker(project, onTestFinished);
    await project.write({ "t/": "", ...files }).run("test t", { cluster: "bare", env });
    expect(verdicts(project)).toEqual({ "the run": expect.stringMatching(message) });
    expect(updates.at(-1).errors).toEqual([expect.stringMatching(message)]);
  });

  test("so is a flag that the image does not know", async ({ project, expect, onTestFinished }) => {
    const { env } = await worker(project, onTestFinished);
    project.write({ "t/a/00-a.yaml": script("true") });
    await runPlugin(project, "manifest sonobuoy t", env, ({ spec }) => spec.args.push("--from-the-future"));
    expect(verdicts(project)).toEqual({ "the run": expect.stringMatching(/refused its arguments|from-the-future/) });
  });

  test.for([1, 2])("%i interrupts leave results that fail", async (times, { project, expect, onTestFinished }) => {
    const { env } = await worker(project, onTestFinished);
    project.write({
      "t/a/00-a.yaml": script("true"),
      "t/b/00-a.yaml": script("touch ../../started; sleep 100", { timeout: 110 }),
    });
    // Without controllers a namespace never goes, so the cleanup lasts until the second interrupt.
    const flags = times === 1 ? "--skip-delete" : "--test b --timeout 100";
    const { child, finished, output } = project.start(`test t --parallel 1 ${flags}`, { cluster: "bare", env });
    await eventually(() => expect(project.has("started")).toBe(true));
    expect(project.has("results/done")).toBe(false);
    child.kill("SIGTERM");
    await eventually(() => expect(output()).toContain("cleaning up"));
    const again = times === 2 ? setInterval(() => child.kill("SIGTERM"), 300) : undefined;
    expect(await finished.finally(() => clearInterval(again))).toMatchObject({ code: 143 });
    expect(verdicts(project)).toMatchObject({
      b: expect.stringMatching(/^interrupted/),
      "the run": expect.stringMatching(/interrupted|status 143/),
    });
  });
});
