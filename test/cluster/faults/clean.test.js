import { readdirSync } from "node:fs";
import { describe, expect } from "vitest";
import { apiOf, configMapPath, eventually, namespacePath, unique } from "../../support/api.js";
import { configMap, script } from "../../support/cli.js";
import { faults, when } from "../../support/fault-proxy.js";
import { apply, patient, sh, trying } from "../chainsaw/support.js";
import { clusterRole, clusterRolePath, held, onBare, test } from "../kuttl/support.js";
import { rego, run as runDocuments } from "../rego/support.js";

const quick = ["--monitors=off", "--no-history"];
const hang = "printf $NAMESPACE > ../../namespace; touch ../../hanging; sleep 600";
const never = () => new Promise(() => {});
const journals = (project) => readdirSync(project.path(".seatrial/journals")).filter((name) => name !== ".gitignore");
const namesIn = async (namespace) =>
  (await apiOf("bare").get(configMapPath(namespace))).items.map(({ metadata }) => metadata.name);

async function startHanging(project, args, options) {
  const run = project.start([...args, ...quick], options);
  await eventually(() => expect(project.has("hanging"), run.output()).toBe(true));
  return run;
}

function kill({ child, finished }) {
  child.kill("SIGKILL");
  return finished;
}

describe.concurrent("seatrial clean", () => {
  test("removes what a killed run created, and nothing else", async ({ project }) => {
    const api = apiOf("full");
    const theirs = await api.namespace(configMap("patched"), configMap("untouched"));
    const [role, replaced] = [unique("ours"), unique("replaced")];
    const inTheirs = (name) => configMap(name, { by: "the run" }, { namespace: theirs });
    project.write({
      "t/c/0-a.yaml": [
        configMap("inner"),
        clusterRole(role),
        clusterRole(replaced),
        inTheirs("added"),
        inTheirs("patched"),
      ],
      "t/c/1-hang.yaml": script(hang),
    });
    const run = await startHanging(project, ["test", "t", "--timeout=600"], { cluster: "full" });
    const own = project.read("namespace");
    expect(await project.run("clean")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/is still going.*\nnothing to clean/),
    });
    await kill(run);
    await api.delete(clusterRolePath(replaced));
    await api.create(clusterRolePath(""), clusterRole(replaced));

    const [dry, elsewhere] = await Promise.all([
      project.run("clean --dry-run"),
      project.run("clean --context seatrial", onBare),
    ]);
    expect(dry.stdout).toContain(`would delete Namespace ${own}\n4 to delete, 1 spared`);
    expect(elsewhere).toMatchObject({ code: 1, stdout: expect.stringContaining("is not the cluster of that run") });
    expect(await api.get(clusterRolePath(role))).toBeDefined();

    const { code, stdout } = await project.run("clean");
    expect(stdout).toContain(`spared ClusterRole ${replaced}: it is another object of the same name`);
    expect(stdout).toContain("4 deleted, 1 spared");
    expect(code).toBe(0);
    for (const path of [namespacePath(own), clusterRolePath(role), configMapPath(theirs, "added")])
      expect(await api.get(path)).toBeUndefined();
    for (const path of [
      clusterRolePath(replaced),
      configMapPath(theirs, "patched"),
      configMapPath(theirs, "untouched"),
    ])
      expect(await api.delete(path)).toMatchObject({ status: "Success" });
    expect(journals(project)).toEqual([]);
    expect(await project.run("clean")).toMatchObject({ code: 0, stdout: "nothing to clean\n" });
  });

  test("finds what was created by a request in flight, and spares a namesake", async ({ project, proxyTo }) => {
    const namespace = await apiOf("bare").namespace();
    const unborn = unique("unborn");
    const creates =
      (name) =>
      ({ method, body }) =>
        method === "POST" && body.includes(`"${name}"`);
    const proxy = await proxyTo("bare", [
      when(creates("landed"), faults.afterLanding(never)),
      when(creates("unsent"), never),
      when(creates(unborn), faults.afterLanding(never)),
    ]);
    project.write({
      a: configMap("landed", { a: "b" }, { namespace }),
      b: configMap("x", {}, { namespace: unborn }),
      c: { ...clusterRole("unsent"), metadata: { name: unique("role"), labels: { state: "unsent" } } },
    });
    const run = project.start(runDocuments("a", "b", "c", "--parallel=3", "--kubeconfig=proxied"));
    await eventually(() => {
      expect(
        proxy.requests
          .filter(({ fault }) => fault)
          .map(({ landed }) => landed?.status)
          .sort(),
      ).toEqual([201, 201, undefined]);
    });
    await kill(run);
    const namesake = JSON.parse(proxy.requests.find(creates("unsent")).body);
    await apiOf("bare").create(clusterRolePath(""), namesake);
    const { code, stdout } = await project.run("clean --timeout 0");
    expect(stdout).toContain("1 deleted, 1 going, 1 spared");
    expect(code).toBe(0);
    expect(await namesIn(namespace)).toEqual([]);
    expect((await apiOf("bare").get(namespacePath(unborn))).status.phase).toBe("Terminating");
    expect(await apiOf("bare").delete(clusterRolePath(namesake.metadata.name))).toMatchObject({ status: "Success" });
  });

  test("leaves what was kept on purpose unless asked, and says what will not go", async ({ project }) => {
    const namespace = await apiOf("bare").namespace();
    const { spec, ...rest } = trying(apply(configMap("stuck", {}, held)), sh(hang))["chainsaw-test.yaml"];
    project.write({
      "t/c/chainsaw-test.yaml": {
        ...rest,
        spec: { steps: [{ skipDelete: true, try: [apply(configMap("skipped"))] }, ...spec.steps] },
      },
      preserved: [configMap("preserved", {}, { namespace }), rego("error contains 1 if false")],
    });
    await kill(await startHanging(project, ["test", "t", ...patient, `--namespace=${namespace}`], onBare));
    const later = await project.run(runDocuments("preserved", "--preserve"), onBare);
    expect(later.output).toContain('earlier runs may have left 1 object in this cluster; "seatrial clean"');

    const stuck = await project.run("clean --timeout 1");
    expect(stuck.stdout).toMatch(/left ConfigMap \S+stuck: .*held by the finalizer example.com\/hold/);
    expect(stuck.stdout).toContain("runs kept 2 objects on purpose");
    expect(stuck.code).toBe(1);
    await apiOf("bare").patch(configMapPath(namespace, "stuck"), { metadata: { finalizers: null } });
    expect(await namesIn(namespace)).toEqual(["preserved", "skipped"]);
    expect(await project.run("clean --kept")).toMatchObject({ code: 0, stdout: expect.stringContaining("2 deleted") });
    expect(await namesIn(namespace)).toEqual([]);
    expect(journals(project)).toEqual([]);
  });

  test("a run that ends leaves a journal only of what it could not delete", async ({ project, proxyTo }) => {
    const namespace = await apiOf("bare").namespace();
    const proxy = await proxyTo("bare");
    project.write({ "t/c/0-a.yaml": configMap("a") });
    const args = ["test", "t", ...quick, "--kubeconfig=proxied", `--namespace=${namespace}`];
    expect(await project.run(args)).toMatchObject({ code: 0 });
    expect(journals(project)).toEqual([]);
    proxy.rules.push(when(({ method }) => method === "DELETE", faults.refuse(403), 1));
    expect((await project.run(args)).stdout).toContain("1 object of this run may be left in the cluster");

    // As if it had been killed in the middle of a line, on another machine.
    const file = `.seatrial/journals/${journals(project)[0]}`;
    project.write({
      [file]: project
        .read(file)
        .replace('"host":"', '"host":"far')
        .replace(/"ended"}\n$/, ""),
    });
    expect(await project.run("clean")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("pass --assume-ended"),
    });
    expect(await namesIn(namespace)).toEqual(["a"]);
    expect(await project.run("clean --assume-ended")).toMatchObject({ code: 0 });
    expect(await namesIn(namespace)).toEqual([]);
  });

  test("refuses a journal that it cannot read, and a run that it does not know", async ({ project }) => {
    const first = { type: "run", format: 1, id: "a", startedAt: 0, pid: 1, birth: "", host: "" };
    project.write({
      ".seatrial/journals/a.jsonl": `${JSON.stringify(first)}\n{"type":"creating"}\n`,
      ".seatrial/journals/b.jsonl": `${JSON.stringify({ ...first, format: 2 })}\n`,
    });
    const { code, stderr } = await project.run("clean");
    expect(stderr).toMatch(/a.jsonl:2: this line is no part of a journal\n.*b.jsonl:1: .*upgrade seatrial/);
    expect(code).toBe(2);
    expect(await project.run("clean c")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no journal of the run "c"'),
    });
  });
});
