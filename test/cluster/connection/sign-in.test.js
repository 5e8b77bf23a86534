// The built program with a credential plugin that is slow, or that starts other programs.
import { describe, expect, inject, vi } from "vitest";
import { kubeconfigText, loadAccess } from "../../../src/kube/connection/kubeconfig.ts";
import { configMap, script, test } from "../../support/cli.js";
import { isAlive } from "../../support/processes.js";

/** The plugin runs `before`, and gives the administrator's certificate for `lifeMs`. */
function withPlugin(project, before, lifeMs = 3600_000) {
  const { cluster, user } = loadAccess({ kubeconfig: inject("bareKubeconfig") });
  const [clientCertificateData, clientKeyData] = ["certificate", "key"].map((part) =>
    atob(user[`client-${part}-data`]),
  );
  const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "./plugin", interactiveMode: "Never" };
  project.write({
    kubeconfig: kubeconfigText({ cluster, user: { exec } }),
    plugin: `#!/bin/sh\necho run >> runs\n${before}\nexec ${process.execPath} print.cjs\n`,
    "print.cjs": `const status = ${JSON.stringify({ clientCertificateData, clientKeyData })};
      status.expirationTimestamp = new Date(Date.now() + ${lifeMs});
      console.log(JSON.stringify({ status }));`,
  });
  return (flags = "") => project.start(`test suite --kubeconfig kubeconfig --skip-delete ${flags}`.trim());
}

const runsIn = (project) => project.read("runs").trim().split("\n").length;

describe.concurrent("a credential plugin", () => {
  test("may take longer than discovery's 15 s, and runs once for the run and its monitors", async ({ project }) => {
    project.write({ "suite/a/0-a.yaml": [script("sleep 1"), configMap("a")] });
    const { code, output } = await withPlugin(project, "echo 'enter code 42' >&2; sleep 16")().finished;
    expect([code, runsIn(project), output.match(/enter code 42/g)], output).toEqual([0, 1, ["enter code 42"]]);
  });

  test("that renews slowly during the run is no outage", async ({ project }) => {
    const [slow, renewed] = ["slow", "renewed"].map(project.path);
    const step = `sleep 3; touch ${slow}; until [ -f ${renewed} ]; do sleep 0.1; done; sleep 1`;
    project.write({
      "suite/a/0-a.yaml": script(step, { timeout: 90 }),
      "seatrial.yaml": {
        apiVersion: "seatrial/v1",
        kind: "TestSuite",
        monitors: { only: ["api-disruption"], thresholds: { disruption: "12s" } },
      },
    });
    const start = withPlugin(project, "[ -f slow ] && [ ! -f renewed ] && sleep 16 && touch renewed", 2000);
    const { code, output } = await start("--monitors enforce").finished;
    expect(code, output).toBe(0);
  });

  const helpers = "sleep 120 & echo $! > child; setsid sleep 120 & echo $! > daemon";
  const pidsIn = (project, onTestFinished, names) => {
    const pids = names.map((name) => Number(project.read(name)));
    onTestFinished(() => {
      for (const pid of pids.filter(isAlive)) process.kill(pid, "SIGKILL");
    });
    return pids;
  };

  test("leaves running what it started, as a test's command does not", async ({ project, onTestFinished }) => {
    project.write({
      "suite/a/0-a.yaml": script(`setsid sleep 120 >/dev/null 2>&1 & echo $! > ${project.path("own")}`),
    });
    expect((await withPlugin(project, helpers)().finished).code).toBe(0);
    const pids = pidsIn(project, onTestFinished, ["child", "daemon", "own"]);
    await vi.waitUntil(() => !isAlive(pids[2]), { timeout: 30_000 });
    expect(pids.map(isAlive)).toEqual([true, true, false]);
  });

  test.for(["SIGINT", "SIGKILL"])(
    "ends with its process group on %s, and spares what has left it",
    async (signal, { project, onTestFinished }) => {
      project.write({ "suite/a/0-a.yaml": configMap("a") });
      const run = withPlugin(project, `${helpers}; sleep 1; echo $$ > own; touch ready; sleep 120`)();
      await vi.waitUntil(() => project.has("ready"), { timeout: 60_000 });
      const pids = pidsIn(project, onTestFinished, ["own", "child", "daemon"]);
      run.child.kill(signal);
      await run.finished;
      await vi.waitUntil(() => !isAlive(pids[0]) && !isAlive(pids[1]), { timeout: 30_000 });
      expect(isAlive(pids[2])).toBe(true);
    },
  );
});
