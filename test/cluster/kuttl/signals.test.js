import { existsSync } from "node:fs";
import { describe, expect } from "vitest";
import { apiOf, eventually, namespacePath } from "../../support/api.js";
import { configMap, script, testSuite } from "../../support/cli.js";
import { answer, faults, when } from "../../support/fault-proxy.js";
import { isAlive, linesOf } from "../../support/processes.js";
import { linkAsKuttl, onBare, parseXml, test } from "./support.js";

const tree = "sleep 600 & echo $! >> $PIDS; (trap '' TERM; sleep 600) & echo $! >> $PIDS; wait";

const isDelete = ({ method }) => method === "DELETE";

/** Starts a run, and resolves when a background command of the suite's and a case's command both hang. */
async function startHanging(project, flags = "", options = {}) {
  project.write({
    "kuttl-test.yaml": testSuite({ testDirs: ["t"], commands: [{ script: tree, background: true }] }),
    "t/a/0-hang.yaml": script(`printf $NAMESPACE > ../../namespace; printf $KUBECONFIG > ../../copy; ${tree}`),
    "t/b/0-later.yaml": configMap("b"),
  });
  const env = { PIDS: project.path("pids") };
  const run = project.start(`test --timeout 600 --parallel 1 --report xml ${flags}`.trim(), {
    ...onBare,
    env,
    ...options,
  });
  await eventually(() => expect(linesOf(env.PIDS), run.output()).toHaveLength(4));
  return run;
}

const nothingIsLeft = (project) =>
  eventually(() => {
    expect(linesOf(project.path("pids")).filter(isAlive)).toEqual([]);
    expect(existsSync(project.read("copy"))).toBe(false);
  });

describe.concurrent("signals", () => {
  test.for([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ])(
    "%s stops commands, deletes the namespace and writes the report",
    async ([signal, exitCode], { project, proxyTo }) => {
      // An interrupted run gives the server only 3 s to answer, which a busy one can miss.
      const answerAtOnce = (exchange) => Promise.all([exchange.send(), answer(200, { kind: "Status" })(exchange)]);
      await proxyTo("bare", [when(isDelete, answerAtOnce)]);
      const run = await startHanging(project, "--kubeconfig proxied");
      run.child.kill(signal);
      const { code, stdout, stderr } = await run.finished;
      expect(code).toBe(exitCode);
      expect(stderr).toContain(`interrupted by ${signal}`);
      expect(stdout).toContain("STOP  a  in step 0-hang");
      expect(stdout).toContain("0 passed, 0 failed, 1 interrupted, 1 skipped");
      const phase = async () => (await apiOf("bare").get(namespacePath(project.read("namespace")))).status.phase;
      await eventually(async () => expect(await phase()).toBe("Terminating"));
      const report = parseXml(project.read("kuttl-report.xml"));
      expect(report).toMatchObject({ failures: "2", skipped: "1", failure: { message: "the run was interrupted" } });
      await nothingIsLeft(project);
    },
  );

  test("a second signal exits at once, without the report", async ({ project, proxyTo }) => {
    const proxy = await proxyTo("bare", [
      when(
        isDelete,
        faults.holdUntil(() => new Promise(() => {})),
      ),
    ]);
    const run = await startHanging(project, "--kubeconfig proxied");
    run.child.kill("SIGTERM");
    await eventually(() => expect(proxy.requests.some(isDelete)).toBe(true));
    // One that comes too soon is taken for an echo of the first.
    const insisting = setInterval(() => run.child.kill("SIGTERM"), 50);
    expect(await run.finished.finally(() => clearInterval(insisting))).toMatchObject({ code: 143 });
    expect(project.has("kuttl-report.xml")).toBe(false);
    await nothingIsLeft(project);
  });

  test("SIGKILL leaves no process and no credentials, and a record that does not pass", async ({ project }) => {
    const run = await startHanging(project, "--write-kubeconfig lent");
    run.child.kill("SIGKILL");
    await nothingIsLeft(project);
    await eventually(() => expect(project.has("lent")).toBe(false));
    const { stdout } = await project.run("report --report xml");
    expect(stdout).toContain("STOP  a  in step 0-hang");
    expect(stdout).toContain("this record is incomplete");
    expect(parseXml(project.read("kuttl-report.xml")).failure.message).toBe("the run did not finish");
  });

  test("as kubectl-kuttl, SIGINT gives kuttl's exit code", async ({ project }) => {
    const run = await startHanging(project, "", { program: linkAsKuttl(project) });
    run.child.kill("SIGINT");
    expect(await run.finished).toMatchObject({ code: 255 });
  });
});
