// Faults that kuttl's users reported. A user confined to one namespace is in access.test.js.
import { statSync } from "node:fs";
import { describe, expect } from "vitest";
import { apiOf, configMapPath } from "../../support/api.js";
import { briefly, describeCases, fails, passes } from "../../support/cases.js";
import { configMap, script, testAssert, testStep, testSuite, v1 } from "../../support/cli.js";
import { held, keep, object, onBare, parseXml, test } from "./support.js";

const failing = briefly({ commands: [{ command: "false" }] });
const loudly = "echo disk-$((40+2)) >&2; exit 7";
const pod = object("v1", "Pod", "p", { spec: { containers: [{ name: "c", image: "x" }] } });

describeCases(
  "silent and obscure results",
  {
    "a misspelt field is refused": fails(
      { "0-assert.yaml": testAssert({ Commands: [{ command: "false" }] }) },
      '0-assert.yaml:4: a TestAssert has no field "Commands"; did you mean "commands"?',
    ),
    "a TestAssert counts in an errors file": fails(
      { "0-errors.yaml": [failing, configMap("gone")] },
      "exited with status 1",
    ),
    "and in a listed one": fails(
      { "03-a.yaml": testStep({ assert: ["listed.yaml"] }), "listed.yaml": failing },
      "exited with status 1",
    ),
    "an errors file about an unserved kind says so": fails(
      { "0-assert.yaml": briefly(), "0-errors.yaml": object("nowhere.example/v1", "Ghost", "g") },
      "0-errors.yaml:1: the cluster does not serve Ghost",
    ),
    "a command's error is shown": fails({ "0-a.yaml": script(loudly) }, "| disk-42"),
    "unless it is to be skipped": fails({ "0-a.yaml": script(loudly, { skipLogOutput: true }) }, { not: "disk-42" }),

    "a Pod on a bare API server waits for no account": passes({ "0-pod.yaml": pod }),
    "commands have a private kubeconfig": passes(
      {
        "0-a.yaml": script(
          "kubectl --context cluster get ns default && ls -l $KUBECONFIG && echo $KUBECONFIG > ../../at",
        ),
      },
      "-rw-------",
    ),
  },
  {
    files: { kubeconfig: "mine", "kuttl-test.yaml": testSuite({ reportFormat: "XML" }) },
    after: {
      "XML in capitals gives XML, which has the command's error": ({ project }) => {
        const cases = parseXml(project.read("kuttl-report.xml")).testsuite[0].testsuite;
        const withError = cases.filter(({ testcase }) => testcase.some(({ failure }) => /disk-42/.test(failure?.text)));
        expect(withError.map(({ name }) => name)).toEqual(["c4"]);
        expect(project.has("kuttl-report.json")).toBe(false);
      },
      "no credentials are left": ({ project }) => {
        expect(project.read("kubeconfig")).toBe("mine");
        expect(() => statSync(project.read("at").trim())).toThrow("ENOENT");
      },
      "no account was waited for": ({ result }) => expect(result.output).not.toContain("ServiceAccount"),
    },
  },
);

describe.concurrent("whole runs", () => {
  test("pointing at a case suggests the command that runs it", async ({ project }) => {
    project.write({ "t/c/0-assert.yaml": configMap("never-made") });
    const { code, stderr } = await project.run("test t/c", onBare);
    expect(stderr).toBe(
      "error: t/c holds step files but no cases; to run it as a case: seatrial test t --test '^c$'\n",
    );
    expect(code).toBe(2);
  });

  test("--write-kubeconfig lends a file for the run, and replaces none", async ({ project }) => {
    project.write({ "t/c/0-a.yaml": script("kubectl --kubeconfig ../../kubeconfig get ns default"), taken: "mine" });
    expect(await project.run(`test t ${keep} --write-kubeconfig kubeconfig`, onBare)).toMatchObject({ code: 0 });
    expect(project.has("kubeconfig")).toBe(false);
    const refused = await project.run(`test t ${keep} --write-kubeconfig taken`, onBare);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("not ours to replace") });
    expect(project.read("taken")).toBe("mine");
  });

  test("a cleanup that times out names the object and its finalizer", async ({ project }) => {
    project.write({
      "t/c/0-a.yaml": configMap("stuck", {}, held),
      "seatrial.yaml": v1.testSuite({ timeouts: { cleanup: "15s" } }),
    });
    const { code, stdout } = await project.run("test t --report xml", { cluster: "full" });
    const [, namespace] = /the namespace (\S+) is still there after/.exec(stdout) ?? [];
    expect(namespace, stdout).toBeDefined();
    await apiOf("full").patch(configMapPath(namespace, "stuck"), { metadata: { finalizers: null } });
    const cause = "ConfigMap stuck is still being deleted, held by the finalizer example.com/hold";
    expect(code).toBe(1);
    expect(stdout).toContain("FAIL  c  in cleanup");
    expect(stdout).toContain(cause);
    const report = parseXml(project.read("kuttl-report.xml"));
    expect(report.failures).toBe("1");
    expect(report.testsuite[0].testsuite[0].testcase[0]).toMatchObject({
      name: "cleanup",
      failure: { message: "failed in cleanup", text: expect.stringContaining(cause) },
    });
  });

  test("fifty first Pods do not race their ServiceAccounts", async ({ project }) => {
    for (let i = 0; i < 50; i++) project.write({ [`t/c${i}/0-pod.yaml`]: pod });
    const { code, stdout } = await project.run(`test t ${keep} --parallel 50`, { cluster: "full" });
    expect(stdout).toContain("50 passed, 0 failed");
    expect(code).toBe(0);
  });
});
