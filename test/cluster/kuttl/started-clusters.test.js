import { existsSync } from "node:fs";
import { delimiter } from "node:path";
import { describe, expect, inject } from "vitest";
import { eventually, unique } from "../../support/api.js";
import { briefly } from "../../support/cases.js";
import { configMap, script, test, testSuite } from "../../support/cli.js";
import { standInEngine } from "../../support/engines.js";
import { linesOf, processesWith } from "../../support/processes.js";

describe.concurrent("--start-control-plane", () => {
  test("runs the suite on a server of its own, which goes with the run", async ({ project }) => {
    const env = { MARK: unique("run") };
    project.write({
      "kuttl-test.yaml": testSuite({
        controlPlaneArgs: ["--audit-policy-file=audit.yaml", "--audit-log-path=audit.log"],
      }),
      "audit.yaml": {
        apiVersion: "audit.k8s.io/v1",
        kind: "Policy",
        rules: [{ level: "Metadata", verbs: ["create"] }],
      },
      "t/good/0-a.yaml": [script("kubectl get ns $NAMESPACE"), configMap("a")],
      "t/good/0-assert.yaml": configMap("a"),
      "t/bad/0-assert.yaml": [briefly(), configMap("never")],
    });
    const flags = "--start-control-plane --attach-control-plane-output --control-plane-config x --offline --timeout 90";
    const { code, stdout } = await project.run(`test t ${flags}`, { env });
    expect(stdout).toContain("1 passed, 1 failed");
    expect(stdout).toContain("kube-apiserver: ");
    expect(stdout).toContain("--control-plane-config has no effect");
    expect(project.read("audit.log")).toContain('"resource":"configmaps"');
    expect(code).toBe(1);
    await eventually(() => expect(processesWith("MARK", env.MARK)).toEqual([]));
  });

  test.for([
    ["--no-such-flag=1", /unknown flag: --no-such-flag[\s\S]*Check controlPlaneArgs/],
    ["--v 2", /kuttl-test.yaml:\d+: controlPlaneArgs: write "--v 2" as one item/],
    ["--bind-address=127.0.0.2", /kuttl-test.yaml:\d+: controlPlaneArgs cannot change --bind-address/],
  ])("refuses %s in controlPlaneArgs", async ([flag, message], { project }) => {
    const suite = testSuite({ testDirs: ["t"], startControlPlane: true, controlPlaneArgs: [flag] });
    project.write({ "kuttl-test.yaml": suite, "t/c/0-a.yaml": configMap("a") });
    expect(await project.run("test")).toMatchObject({ code: 2, output: expect.stringMatching(message) });
  });

  test("leaves no server after SIGKILL", async ({ project }) => {
    const env = { MARK: unique("run") };
    project.write({
      "kuttl-test.yaml": testSuite({ testDirs: ["t"], startControlPlane: true, timeout: 600 }),
      "t/c/0-a.yaml": script("touch ../../up; sleep 600"),
    });
    const run = project.start("test", { env });
    await eventually(() => expect(project.has("up"), run.output()).toBe(true));
    const programs = processesWith("MARK", env.MARK).map(({ name }) => name);
    expect(programs).toEqual(expect.arrayContaining(["etcd", "kube-apiserver"]));
    run.child.kill("SIGKILL");
    await eventually(() => expect(processesWith("MARK", env.MARK)).toEqual([]));
  });
});

/** kind needs a container engine, so a stand-in hands out the shared cluster that has controllers. */
function runWithKind(project, args, create = `cp ${inject("fullKubeconfig")} "$2"`) {
  project.write({
    "t/c/0-a.yaml": configMap("a"),
    "stand-in/kind": `#!/bin/sh
      echo "$*" >> ${project.path("calls")}
      case $1 in --verbosity=*) shift ;; esac
      [ $1 = create ] || exit 0
      echo ' • Preparing nodes 📦   ...' >&2
      while [ "$1" != --kubeconfig ]; do shift; done
      ${create}`,
  });
  standInEngine(project.path("stand-in"), "docker", { "operator:dev": "operator:dev" });
  const env = {
    KIND_EXPERIMENTAL_PROVIDER: "docker",
    PATH: [project.path("stand-in"), process.env.PATH].join(delimiter),
    TMPDIR: project.directory,
  };
  return project.run(`test t --skip-delete ${args}`, { env });
}

const callsIn = (project) => linesOf(project.path("calls"));

describe.concurrent("--start-kind", () => {
  test("creates, loads, tests, saves logs and deletes", async ({ project }) => {
    project.write({
      "kuttl-test.yaml": testSuite({ kindContainers: ["operator:dev"] }),
      "kind.yaml": "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n",
    });
    const { code, stdout } = await runWithKind(
      project,
      "--kind-config kind.yaml --kind-context demo --artifacts-dir out",
    );
    expect(stdout).toMatch(/on kind cluster demo\n[\s\S]*1 passed/);
    expect(code).toBe(0);
    expect(callsIn(project)).toEqual([
      "get clusters",
      expect.stringMatching(/^create cluster --name demo .*--config \S*kind\.yaml$/),
      expect.stringMatching(/^load image-archive --name demo \S+$/),
      expect.stringMatching(/^export logs --name demo \S*out\/kind-logs-\d+$/),
      expect.stringMatching(/^delete cluster --name demo /),
    ]);
  });

  test("--skip-cluster-delete keeps the cluster, and says how to remove it", async ({ project }) => {
    const { code, stderr } = await runWithKind(project, "--start-kind --skip-cluster-delete --v 3");
    expect(code).toBe(0);
    expect(existsSync(/KUBECONFIG=(\S+)/.exec(stderr)[1])).toBe(true);
    expect(stderr).toContain("kind delete cluster --name kind");
    expect(callsIn(project).join("\n")).toContain("--verbosity=2");
    expect(callsIn(project).join("\n")).not.toContain("delete cluster");
  });

  test("a failed start is reported and undone", async ({ project }) => {
    const { code, stderr } = await runWithKind(project, "--start-kind", "echo 'ERROR: no space left' >&2; exit 1");
    expect(stderr).toMatch(/^error: [\s\S]*no space left/m);
    expect(code).toBe(2);
    expect(callsIn(project).at(-1)).toMatch(/^delete cluster/);
  });
});
