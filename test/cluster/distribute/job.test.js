// On the real node, from the project's image.
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, inject } from "vitest";
import { Client } from "../../../src/kube/client.ts";
import { Connection } from "../../../src/kube/connection/connection.ts";
import { loadAccess } from "../../../src/kube/connection/kubeconfig.ts";
import { run } from "../../../src/process/child.ts";
import { eventually, unique } from "../../support/api.js";
import { configMap, script, test, testStep } from "../../support/cli.js";
import { seatrialArchive } from "../../support/images.js";
import { loadIntoNode } from "../../support/load-images.js";

const kubeconfig = inject("nodeKubeconfig");
const client = new Client(new Connection(loadAccess({ kubeconfig })));
const kubectlProgram = join(inject("binDirectory"), "kubectl");
/** Holds the ConfigMaps through which pods tell a test how far they are. */
const notes = unique("notes");

beforeAll(async () => {
  await loadIntoNode(await seatrialArchive(kubectlProgram));
  await create("Namespace", { name: notes });
}, 300_000);
afterAll(() => client.connection.close());

const onNode = (env) => ({ cluster: "node", env });
const kubectl = (...args) => run(kubectlProgram, ["--kubeconfig", kubeconfig, "--cache-dir=", ...args]);
const create = (kind, metadata) =>
  client.create({ apiVersion: "v1", kind, ...metadata }, { apiVersion: "v1", kind, metadata });
const namespaceExists = async (name) => !!(await client.get({ apiVersion: "v1", kind: "Namespace", name }));
const jobOf = (output) => /^Job [\w-]+\/([\w-]+):/m.exec(output)[1];
const applies = (name) => ({
  [`t/${name}/00-make.yaml`]: configMap(name),
  [`t/${name}/00-assert.yaml`]: configMap(name),
});

/** A step that says where it runs, and hangs the first time. */
function hangsOnce() {
  const name = unique("hangs");
  const note = `kubectl -n ${notes} create configmap ${name} --from-literal=at="$SEATRIAL_POD_NAME $NAMESPACE $PPID"`;
  const read = () => client.get({ apiVersion: "v1", kind: "ConfigMap", namespace: notes, name });
  return {
    step: script(`kubectl -n ${notes} get configmap ${name} && exit; ${note} && sleep 200`, { timeout: 220 }),
    /** Gives the pod, the case's namespace and seatrial's pid. */
    where: () => eventually(async () => (await read()).data.at.split(" ")),
  };
}

async function leftOf(job) {
  const labels = { "app.kubernetes.io/instance": job };
  const rbac = "rbac.authorization.k8s.io/v1";
  const kinds = { Namespace: "v1", ConfigMap: "v1", Pod: "v1", Job: "batch/v1", ClusterRoleBinding: rbac, Role: rbac };
  const lists = await Promise.all(
    Object.entries(kinds).map(([kind, apiVersion]) => client.list({ apiVersion, kind, labels })),
  );
  return lists.flatMap(({ objects }) => objects.map(({ kind }) => kind));
}

describe.concurrent("in a cluster", () => {
  test("a shard whose pod is killed or deleted runs again and counts once, and nothing is left", async ({
    project,
    expect,
  }) => {
    const [evicted, killed] = [hangsOnce(), hangsOnce()];
    project.write({
      ...applies("a"),
      ...applies("b"),
      "t/c/00-hang.yaml": evicted.step,
      "t/d/00-hang.yaml": killed.step,
    });
    const { finished, output: soFar } = project.start(
      "test t --in-cluster --shards 3 --report xml --report-granularity test",
      onNode(),
    );
    const [pod, namespace, pid] = await killed.where();
    const kill = await kubectl("exec", "-n", jobOf(soFar()), pod, "--", "kill", "-KILL", pid);
    // The container may end before the command does.
    expect([0, 137], kill.output).toContain(kill.code);
    const [name] = await evicted.where();
    await client.delete({ apiVersion: "v1", kind: "Pod", name, namespace: jobOf(soFar()) });
    const { code, stdout, stderr, output } = await finished;
    expect(code, output).toBe(0);
    expect(stdout).toMatch(/^4 passed, 0 failed/m);
    expect(stdout).toContain(`the pod ${pod} ended without a record (exit status 137); the shard ran again`);
    expect(stdout).toContain("shard 3 of 3 ran more than once");
    expect(stderr).toContain("shard 2: ended: 1 passed, 0 failed, 0 to go");
    expect(project.read("kuttl-report.xml").match(/<testcase /g)).toHaveLength(4);
    expect(await leftOf(jobOf(stderr))).toEqual([]);
    expect(await namespaceExists(namespace)).toBe(false);
    expect((await project.run("history stats --json", { ordinary: true })).stdout).toContain("t/d");
  });

  test("a suite and a record of several ConfigMaps arrive whole, without secrets, and a failure is not retried", async ({
    project,
    expect,
  }) => {
    // Each line is one word, since a short word could be the value of another test's Secret, and be masked.
    const blob = randomBytes(1_100_000)
      .toString("base64")
      .replace(/\W/g, "A")
      .replace(/.{100}/g, "$&\n");
    project.write({
      "t/big/blob": blob,
      "t/big/00-print.yaml": testStep({
        // In pieces, since only the ends of a command's long output are recorded.
        commands: Array.from({ length: 30 }, (_, i) => ({ script: `sed -n ${i * 500 + 1},${i * 500 + 500}p blob` })),
      }),
      "t/far/00-step.yaml": testStep({
        apply: ["../../common/map.yaml"],
        commands: [{ script: '../../tool.sh "$GREETING"' }],
      }),
      "t/bad/00-leak.gotmpl.yaml": script(
        `kubectl -n ${notes} create configmap try-$SEATRIAL_POD_NAME >/dev/null; echo {{ .Vars.password }} $API_TOKEN; cat /var/run/secrets/kubernetes.io/serviceaccount/token; exit 3`,
      ),
      "common/map.yaml": configMap("far"),
      "tool.sh": `#!/bin/sh\ntest "$1" = '$(HOME) $$'\n`,
    });
    const flags =
      "--in-cluster --shards 2 --include tool.sh --env GREETING --env API_TOKEN=hunter33 --template-var password=hunter22 --record r --skip-delete";
    const { code, stdout, output } = await project.run(
      `test ${project.path("t")} ${flags}`,
      onNode({ GREETING: "$(HOME) $$" }),
    );
    expect(code, output).toBe(1);
    expect(stdout).toMatch(/^FAIL {2}bad .*t\/bad\/00-leak.gotmpl.yaml/m);
    expect(stdout).toMatch(/^2 passed, 1 failed/m);
    expect((await kubectl("get", "configmaps", "-n", notes)).output.match(/^try-/gm)).toHaveLength(1);
    const events = project.read("r/events.jsonl").trim().split("\n").map(JSON.parse);
    const printed = events.filter(({ kind }) => kind === "output").map(({ text }) => text);
    const [sent, lines] = [new Set(blob.trim().split("\n")), printed.flatMap((text) => text.split("\n"))];
    expect(lines.filter((line) => sent.has(line))).toHaveLength(sent.size);
    for (const pod of readdirSync(project.path("r/pods")))
      expect(/hunter\d\d|eyJhbGci/.test(project.read(`r/pods/${pod}/events.jsonl`))).toBe(false);
    const problems = events.filter(({ type }) => type === "step-finished").flatMap(({ problems = [] }) => problems);
    expect(problems.map(({ output }) => output)).toEqual(["*** ***\n***"]);
  });

  test("an interrupt stops the pods, reports what they did, and cleans up", async ({ project, expect }) => {
    const { step, where } = hangsOnce();
    project.write({ "t/a/00-hang.yaml": step });
    const { child, finished } = project.start("test t --in-cluster", onNode());
    const [, namespace] = await where();
    child.kill("SIGINT");
    const { code, stdout, stderr, output } = await finished;
    expect(code, output).toBe(130);
    // On a busy machine the hurried cleanup fails the case.
    expect(stdout).toMatch(/^(STOP|FAIL) {2}a /m);
    expect(await leftOf(jobOf(stderr))).toEqual([]);
    expect(await namespaceExists(namespace)).toBe(false);
  });

  test("the Job and its rights go even if the submitter is killed", async ({ project, expect }) => {
    const { step, where } = hangsOnce();
    project.write({ "t/a/00-hang.yaml": step });
    const { child, finished } = project.start("test t --in-cluster --skip-delete", onNode());
    await where();
    child.kill("SIGKILL");
    const job = jobOf((await finished).stderr);
    await eventually(async () => expect(await leftOf(job)).toEqual([]));
  });

  test("the printed Job is admitted as restricted, has only the rights named, and can be collected", async ({
    project,
    expect,
  }) => {
    const namespace = unique("jobs");
    await create("Namespace", { name: namespace, labels: { "pod-security.kubernetes.io/enforce": "restricted" } });
    project.write({ ...applies("a"), "t/a/blob": randomBytes(400_000).toString("hex") });
    const printed = await project.run(`manifest job t --job-namespace ${namespace} --cluster-role view --name weak`);
    project.write({ "job.yaml": printed.stdout });
    expect(await kubectl("apply", "-f", project.path("job.yaml"))).toMatchObject({
      code: 0,
      output: expect.not.stringContaining("Warning"),
    });
    const { code, stdout, output } = await project.run(`collect weak --job-namespace ${namespace}`, onNode());
    expect(code, output).toBe(1);
    expect(stdout).toContain(`"system:serviceaccount:${namespace}:weak" cannot create resource "namespaces"`);
    expect(await leftOf("weak")).toContain("Job");
  });

  test("a Job that the first release printed still runs, with its plain and secret flags", async ({
    project,
    expect,
  }) => {
    const manifest = fileURLToPath(new URL("../../integration/stored/release-0.1.0/job.yaml", import.meta.url));
    expect(await kubectl("apply", "-f", manifest)).toMatchObject({ code: 0 });
    // Its suite has a case that fails unless --test leaves it out, and one that needs both of its variables.
    const { code, stdout, output } = await project.run("collect first-release", onNode());
    expect(code, output).toBe(0);
    expect(stdout).toMatch(/^PASS {2}greets .*^1 passed, 0 failed/ms);
  });

  test("--keep-job leaves the Job and its rights", async ({ project, expect }) => {
    const flags = "--keep-job --image missing.invalid/seatrial --start-timeout 1s";
    const { stderr } = await project.write(applies("a")).run(`test t --in-cluster ${flags}`, onNode());
    expect(await leftOf(jobOf(stderr))).toEqual(expect.arrayContaining(["Job", "ClusterRoleBinding"]));
  });

  test.for([
    // A quota, since what a busy kubelet has said of a pod by then differs from run to run.
    ["cannot start", "--start-timeout 5s", /no pod of the Job has run for 5 s: (.*quota: no-pods|none was created)/, 0],
    ["has no image name", "--image Seatrial", /the Job's pods cannot start: InvalidImageName/],
    [
      "hands in nothing",
      "--suite-in-image /no/such/folder",
      /no shard could run.*without a record \(exit status 2\).*cannot enter \/no\/such\/folder/s,
    ],
    ["is given no such role", "--cluster-role absent", /there is no ClusterRole absent/],
  ])("a Job that %s is an error that says why", async ([, flags, message, pods], { project, expect }) => {
    const namespace = unique("jobs");
    await create("Namespace", { name: namespace });
    if (pods !== undefined)
      expect(await kubectl("create", "quota", "no-pods", "-n", namespace, `--hard=pods=${pods}`)).toMatchObject({
        code: 0,
      });
    const result = await project
      .write(applies("a"))
      .run(`test t --in-cluster --job-namespace ${namespace} ${flags}`, onNode());
    expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    const left = await kubectl("get", "jobs,pods,roles,serviceaccounts", "-n", namespace, "-o", "name");
    expect(left.output).not.toContain("seatrial");
  });
});
