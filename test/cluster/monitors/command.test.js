// `seatrial monitor -- CMD…`, and users' own monitors.
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { apiOf, eventually, unique } from "../../support/api.js";
import { configMap, test, v1 } from "../../support/cli.js";

const bare = { cluster: "bare" };
const config = (monitors) => ({ "seatrial.yaml": v1.testSuite({ monitors }) });
const around = (text, ...flags) => ["monitor", ...flags, "--", "sh", "-c", text];
const modules = (sources, more) => ({
  ...config({
    only: Object.keys(sources),
    modules: Object.keys(sources).map((name) => ({ path: `${name}.mjs` })),
    ...more,
  }),
  ...Object.fromEntries(Object.entries(sources).map(([name, source]) => [`${name}.mjs`, source])),
});
const resultsOf = (project) =>
  project
    .read("r/events.jsonl")
    .split("\n")
    .filter((line) => line.includes('"monitor-result"'))
    .map((line) => JSON.parse(line));

test.concurrent.for([
  ["echo out; exit 0", 0],
  ["echo out; exit 7", 7],
  ["echo out; kill -KILL $$", 137],
])("`%s` keeps standard output to itself, and gives %i", async ([text, code], { project }) => {
  const flags = ["--only-monitors", "restarts", "--monitor-namespaces", unique("none")];
  expect(await project.run(around(text, ...flags), bare)).toMatchObject({ code, stdout: "out\n" });
});

test.concurrent("a command that does not exist is a clear error", async ({ project }) => {
  const { code, stderr } = await project.run("monitor --only-monitors restarts no-such-program --flag", bare);
  expect([code, stderr]).toEqual([2, expect.stringContaining("cannot start no-such-program: no such program")]);
});

test.concurrent.for([
  [[], 1],
  [["--monitors", "report"], 0],
])("with %j, an object stuck on its finalizer gives %i", async ([flags, code], { project }) => {
  const namespace = await apiOf("bare").namespace();
  project.write({
    ...config({ only: ["leaked-objects"], namespaces: [namespace], exclusive: true }),
    "c.yaml": {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "c", namespace, finalizers: ["example.com/hold"] },
    },
  });
  const result = await project.run(
    around("kubectl create -f c.yaml; kubectl delete --wait=false -f c.yaml", ...flags),
    bare,
  );
  expect(result.stderr).toContain(
    `${namespace}/c, made by kubectl-create, is stuck in deletion on the finalizer example.com/hold`,
  );
  expect(result.code).toBe(code);
});

test.concurrent("beside another run, a leak counts in a named namespace, and elsewhere is not judged", async ({
  project,
}) => {
  const namespace = await apiOf("bare").namespace();
  const labels = { "seatrial/run": "another" };
  async function verdictWith(monitors) {
    project.write({
      ...config({ only: ["leaked-objects"], exclusive: true, ...monitors }),
      "o.yaml": [
        { apiVersion: "v1", kind: "Namespace", metadata: { name: unique("other"), labels } },
        configMap(unique("left"), {}, { namespace }),
        // Cluster-scoped, so that it is watched however many namespaces other tests have left.
        { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata: { name: unique("left") } },
      ],
    });
    const { code } = await project.run(around("kubectl create -f o.yaml", "--record", "r"), bare);
    return { code, ...resultsOf(project).find(({ name }) => name === "the run leaves nothing behind") };
  }
  expect(await verdictWith({ namespaces: [namespace] })).toMatchObject({ code: 1, status: "failed" });
  expect(await verdictWith({})).toMatchObject({ status: "skipped", reason: expect.stringContaining("another run") });
});

const phases = [
  "startCollection",
  "collectData",
  "constructComputedIntervals",
  "evaluate",
  "cleanup",
  "writeContentToStorage",
];
const tracer = (name, delayMs) => `
  import { appendFileSync, writeFileSync } from "node:fs";
  import { setTimeout as sleep } from "node:timers/promises";
  const mark = (lane, at) => [{ lane, subject: "${name}", from: at, to: at, level: "info", message: "" }];
  export default Object.fromEntries(${JSON.stringify(phases)}.map((phase) => [phase, async (context, given) => {
    await sleep(${delayMs});
    const seen = [];
    for await (const { lane, subject } of given?.intervals?.() ?? []) if (lane !== "start-up") seen.push(subject + ":" + lane);
    appendFileSync("trace", [phase, ...seen].join(" ") + "\\n");
    if (phase === "writeContentToStorage") writeFileSync(given + "/note", context.runId);
    if (phase === "collectData") return mark("raw", context.now());
    if (phase === "constructComputedIntervals") return mark("derived", given.to);
  }]));`;

test.concurrent("every monitor leaves a phase before any enters the next", async ({ project }) => {
  project.write(modules({ quick: tracer("quick", 0), slow: tracer("slow", 100) }));
  expect(await project.run(around("echo command >> trace", "--record", "r"), bare)).toMatchObject({ code: 0 });
  const twice = (line) => [line, line];
  expect(project.read("trace").trim().split("\n")).toEqual([
    ...twice("startCollection"),
    "command",
    ...twice("collectData"),
    ...twice("constructComputedIntervals quick:raw slow:raw"),
    ...twice("evaluate quick:raw slow:raw quick:derived slow:derived"),
    ...twice("cleanup"),
    ...twice("writeContentToStorage"),
  ]);
  expect(project.read("r/monitors/slow/note")).toMatch(/^[0-9a-f]{16}$/);
});

test.concurrent("a monitor that breaks in any way fails its own case and harms nothing else", async ({ project }) => {
  const cleanup = (name) => `async cleanup() { (await import("node:fs")).writeFileSync("${name}.cleaned", ""); }`;
  const sources = {
    throws: `export default { collectData() { throw new Error("oops"); }, ${cleanup("throws")} }`,
    hangs: `export default { evaluate: () => new Promise(() => {}), ${cleanup("hangs")} }`,
    blocks: "export default { evaluate() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); } }",
    exits: "export default { startCollection() { process.exit(3); } }",
    strays: 'export default { startCollection() { setTimeout(() => { throw new Error("late"); }); } }',
    garbles: 'export default { collectData: () => [{ lane: "x" }] }',
    empty: "export const monitor = {}",
    unfit: 'export default { startCollection: ({ skip }) => skip("no Prometheus here"), evaluate() { throw 1; } }',
    sound: "export default { evaluate() {} }",
  };
  project.write(modules(sources, { timeout: "15s" }));
  const { code, stdout } = await project.run(around("echo ran", "--record", "r", "--monitors", "report"), bare);
  expect([code, stdout]).toEqual([0, "ran\n"]);
  const results = resultsOf(project);
  const ofLife = results.filter(({ name }) => name === "runs without error");
  expect(Object.fromEntries(ofLife.map(({ monitor, status, reason }) => [monitor, `${status} ${reason}`]))).toEqual({
    throws: "failed collectData failed: oops",
    hangs: "failed evaluate did not end in 15 s",
    blocks: "failed evaluate did not end in 15 s",
    exits: expect.stringMatching(/^failed .*it exited with status 3$/),
    strays: expect.stringMatching(/^failed .*late$/),
    garbles: expect.stringMatching(/^failed collectData failed: it gave a bad interval: subject/),
    empty: expect.stringMatching(/^failed load failed: its default export must be/),
    unfit: "skipped no Prometheus here",
    sound: "passed undefined",
  });
  const passed = results.filter(({ name, status }) => name === "has no findings" && status !== "skipped");
  expect(passed.map(({ monitor }) => monitor)).toEqual(["sound"]);
  expect([project.has("throws.cleaned"), project.has("hangs.cleaned")]).toEqual([true, true]);
});

test.concurrent("an interrupt reaches the command, and cleanup runs, one call at a time", async ({ project }) => {
  const tidy = `
    import { appendFileSync } from "node:fs";
    export default { async cleanup() {
      appendFileSync("trace", "(");
      await new Promise((done) => setTimeout(done, 200));
      appendFileSync("trace", ")");
    } }`;
  project.write(modules({ tidy }));
  const run = project.start(
    around("trap 'touch stopped; exit 0' TERM; touch started; while :; do sleep 0.1; done"),
    bare,
  );
  await eventually(() => expect(project.has("started")).toBe(true));
  run.child.kill("SIGTERM");
  expect(await run.finished).toMatchObject({ code: 143 });
  expect([project.has("stopped"), project.read("trace")]).toEqual([true, "()()"]);
});

test.concurrent("a killed run's record has the findings made so far", async ({ project }) => {
  const early = 'export default { startCollection: ({ recorder }) => recorder.finding({ message: "seen early" }) }';
  project.write(modules({ early }));
  const run = project.start(around("touch started; sleep 600", "--record", "r"), bare);
  await eventually(() => expect(project.has("started")).toBe(true));
  run.child.kill("SIGKILL");
  await run.finished;
  expect((await project.run("report r")).stdout).toMatch(/monitors had found:\n +early: seen early/);
});

test.concurrent("the example monitor finds a floating tag, and lets a fixed one be", async ({ project }) => {
  const namespace = await apiOf("bare").namespace();
  const example = readFileSync(new URL("../../../examples/monitors/pinned-images.js", import.meta.url), "utf8");
  project.write(modules({ pinned: example }, { namespaces: [namespace] }));
  const deploy = (name, image) => `kubectl -n ${namespace} create deployment ${name} --image=${image}`;
  const { code, stderr } = await project.run(
    around(`${deploy("good", "app:1.2")}; ${deploy("bad", "app:latest")}`),
    bare,
  );
  expect([code, stderr.match(/\S+ runs .*/g)]).toEqual([1, [`${namespace}/bad runs app:latest`]]);
});
