// exec and attach through the real API server, to a kubelet endpoint of the test's own.
import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { afterAll, beforeAll, describe, inject } from "vitest";
import { Client } from "../../../src/kube/client.ts";
import { Connection } from "../../../src/kube/connection/connection.ts";
import { loadAccess } from "../../../src/kube/connection/kubeconfig.ts";
import { configMap, test } from "../../support/cli.js";
import { dialogueText } from "../../support/console-dialogues.js";
import { startKubelet } from "../../support/console-kubelet.js";
import { device } from "../../support/console-lab.js";

const client = new Client(new Connection(loadAccess({ kubeconfig: inject("bareKubeconfig") })));
const [node, namespace] = Array(2).fill(`console-${randomUUID()}`);
const query = (kind, name) => ({ apiVersion: "v1", kind, name, namespace });
const create = (kind, name, body) => client.create(query(kind), { ...body, metadata: { name, ...body?.metadata } });
const setStatus = (kind, name, status) => client.patch(query(kind, name), { status }, { subresource: "status" });
const containers = [
  { name: "main", image: "box", stdin: true, tty: true },
  { name: "side", image: "box" },
];
const pod = (name) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, labels: { app: name } },
  spec: { nodeName: node, containers, terminationGracePeriodSeconds: 0, automountServiceAccountToken: false },
});
const statuses = (state) =>
  containers.map((one) => ({ name: one.name, image: "box", imageID: "", ready: false, restartCount: 0, state }));
const markRunning = (name) =>
  setStatus("Pod", name, { phase: "Running", containerStatuses: statuses({ running: {} }) });
let kubelet;

beforeAll(async () => {
  kubelet = await startKubelet();
  await create("Namespace", namespace);
  await create("ServiceAccount", "default");
  await create("Node", node);
  await setStatus("Node", node, {
    addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
    daemonEndpoints: { kubeletEndpoint: { Port: kubelet.port } },
  });
  for (const name of ["box", "stuck"]) await create("Pod", name, pod(name));
  await markRunning("box");
  await setStatus("Pod", "stuck", { containerStatuses: statuses({ waiting: { reason: "ImagePullBackOff" } }) });
});

afterAll(async () => {
  kubelet.stop();
  for (const name of ["box", "stuck"]) await client.delete(query("Pod", name));
  await client.delete(query("Node", node));
  await client.delete(query("Namespace", namespace));
  client.connection.close();
});

const cluster = { cluster: "bare" };

describe.concurrent("seatrial console in a pod", () => {
  const run = (project, flags, sections = { test: ["check", "fw"] }) =>
    project.write({ "box.yml": dialogueText(sections) }).run(`console box.yml -n ${namespace} ${flags}`, cluster);

  test("exec gets its words, a terminal and its size", async ({ project, expect }) => {
    const { code, output } = await run(project, "--pod box -c side -- cli a&b=c");
    expect(code, output).toBe(0);
    const { query, size } = kubelet.requests.find(({ path }) => path === `/exec/${namespace}/box/side`);
    expect([query.getAll("command"), query.get("tty"), size.Width]).toEqual([["cli", "a&b=c"], "1", 500]);
  });

  test("attach wakes the console with an Enter", async ({ project, expect }) => {
    const { code, output } = await run(project, "--selector app=box --attach");
    expect(code, output).toBe(0);
    expect(kubelet.requests.map(({ path }) => path)).toContain(`/attach/${namespace}/box/main`);
  });

  test.for([
    ["--pod box -- cli", /the command exited with status 3 while/],
    ["--pod box --container sid -- cli", /has no container "sid"; did you mean "side"/],
    ["--pod box -c side --attach", /attaching needs stdin: true/],
    ["--pod stuck --timeout 1s -- cli", /no pod was running in time: stuck is ImagePullBackOff/],
    ["--pod box --as nobody -- cli", /forbidden/],
  ])("%s fails", async ([flags, message], { project, expect }) => {
    const result = await run(project, flags, { actions: { leave: ["quit"] }, test: ["leave"] });
    expect(result).toMatchObject({ code: 1, output: expect.stringMatching(message) });
  });
});

describe.concurrent("a console step", () => {
  const flags = `test cases --namespace ${namespace} --report xml --record run --artifacts-dir out`;

  test("waits for the pod that its step applies, and logs in with a Secret", async ({ project, expect }) => {
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { pw: "hunter2" } };
    project.write({
      "cases/db/00-install.yaml": [pod("db"), secret],
      "cases/db/00-talk.console.yaml": dialogueText({
        target: { selector: { app: "db" }, command: ["cli"] },
        patterns: { "^fw (?P<version>\\S+)$": "fw" },
        markers: { "fw 1.0": undefined },
        secrets: { password: { secret: "login", key: "pw" } },
        triggers: { login: ["admin"], password: ["${password}"] },
        actions: {
          leave: ["logout", "say ${password}"],
          note: ["LOCAL", "kubectl -n $NAMESPACE create configmap seen --from-literal=version=${version}"],
        },
        test: ["leave", "login", "password", "check", "fw", "note"],
      }),
      "cases/db/01-assert.yaml": configMap("seen", { version: "1.0" }),
    });
    const { finished } = project.start(flags, cluster);
    await expect.poll(() => markRunning("db"), { timeout: 60_000, interval: 500 }).toBeDefined();
    const { code, output } = await finished;
    expect(code, output).toBe(0);
    const [folder] = readdirSync(project.path("out/console"));
    const files = [`out/console/${folder}/00-talk.log`, `out/console/${folder}/00-talk.cast`, "run/events.jsonl"];
    for (const text of files.map(project.read)) {
      expect(text).toContain("say ***");
      expect(text).not.toContain("hunter2");
    }
    expect(project.read("run/events.jsonl")).toMatch(/"lane":"console","subject":"00-talk.console.yaml"/);
  });

  test("that fails ends its case, and is in JUnit", async ({ project, expect }) => {
    project.write({
      "cases/box/00-talk.console.yaml": dialogueText({ target: { command: [device] }, test: ["crash", "fw"] }),
      "cases/box/01-later.yaml": configMap("later", {}),
    });
    const { code, output } = await project.run(flags, cluster);
    expect([code, output]).toEqual([1, expect.stringMatching(/00-talk\.console\.yaml:7: found the state panic/)]);
    expect(output).not.toMatch(/ConfigMap later/);
    expect(project.read("out/kuttl-report.xml")).toMatch(/<failure.*found the state panic.*Kernel panic/s);
  });

  test("shares its case's seed, which --seed replays", async ({ project, expect }) => {
    const letters = [..."abcdefghijkl"];
    const talk = (...last) =>
      dialogueText({
        target: { command: [device] },
        actions: Object.fromEntries(letters.map((letter) => [letter, [`say ${letter}`]])),
        test: [{ shuffle: letters }, ...last],
      });
    project.write({
      "cases/box/00-a.console.yaml": talk("check", "fw"),
      "cases/box/01-b.console.yaml": talk("crash", "fw"),
    });
    const run = async (more) => {
      const { output } = await project.run(`${flags}${more}`, cluster);
      const logs = ["00-a", "01-b"].map((name) => project.read(`out/console/box-0/${name}.log`));
      return { output, said: logs.map((log) => [...new Set(log.match(/say \w\b/g).reverse())]) };
    };
    const first = await run("");
    const [, seed] = /--seed (\d+) replays/.exec(first.output);
    expect((await run(` --seed ${seed}`)).said).toEqual(first.said);
    expect((await run(" --seed other")).said[0]).not.toEqual(first.said[0]);
  });

  test("with a mistake is found by lint, in a case or by itself", async ({ project, expect }) => {
    project.write({ "cases/box/00-talk.console.yaml": dialogueText({ target: { command: ["sh"] }, test: ["fww"] }) });
    for (const path of ["cases", "cases/box/00-talk.console.yaml"]) {
      const { code, output } = await project.run(`lint ${path}`);
      expect([code === 0, output]).toEqual([false, expect.stringMatching(/00-talk\.console\.yaml:7: "fww" is not/)]);
    }
  });
});
