// kind needs a container engine, so these run a stand-in that prints what kind 0.32 prints.
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { startKind } from "../../../src/local/kind.ts";
import { run } from "../../../src/process/child.ts";
import { pathWith, standInEngine, tagsIn } from "../../support/engines.js";
import { eventually, isAlive, linesOf, scratch, useHarness, writeScript } from "../../support/processes.js";

const startHarness = useHarness("src/local/kind.ts");
const preparing = "echo ' • Preparing nodes 📦   ...' >&2";
const header = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n";
let home;

/** `steps` replaces what a subcommand does. */
function standIn(steps = {}) {
  const script = {
    get: "echo 'No kind clusters found.' >&2",
    create: `${preparing}; while [ "$1" != --kubeconfig ]; do shift; done; echo made > "$2"`,
    ...steps,
  };
  const cases = Object.entries(script).map(([name, body]) => `${name}) ${body} ;;`);
  writeScript(
    join(home, "kind"),
    `echo "$*" >> ${home}/calls; case $1 in --verbosity=*) shift ;; esac; case $1 in ${cases.join("\n")} esac`,
  );
}

beforeEach(() => {
  home = scratch();
  vi.stubEnv("PATH", pathWith(home, ["sh", "sleep", "seq", "rm", "cp", "setsid"]));
  vi.stubEnv("KIND_EXPERIMENTAL_PROVIDER", undefined);
  standIn();
  standInEngine(home, "docker", { "a:1": "a:1", "b:2": "b:2", a: "a:latest" });
});
afterEach(() => vi.unstubAllEnvs());

const defaults = () => ({
  name: "kind",
  containers: [],
  nodeCache: false,
  verbosity: 0,
  artifactsDir: home,
  keep: false,
});
const start = (options) => startKind({ ...defaults(), ...options });
const calls = () => linesOf(join(home, "calls"));
const verbs = () => calls().map((call) => call.split(" ")[0]);
const configGiven = () => /--config (\S+)/.exec(calls()[1])[1];

function writeConfig(text) {
  writeFileSync(join(home, "kind.yaml"), text);
  return join(home, "kind.yaml");
}

test("creates, loads images, saves logs and deletes, all with a private kubeconfig", async () => {
  const config = writeConfig(header);
  const cluster = await start({ name: "demo", config, containers: ["a:1", "b:2"] });
  expect(statSync(cluster.kubeconfig).mode & 0o777).toBe(0o600);
  await Promise.all([cluster.stop(), cluster.stop()]);
  expect(calls()).toEqual([
    "get clusters",
    `create cluster --name demo --kubeconfig ${cluster.kubeconfig} --retain --config ${config}`,
    expect.stringMatching(/^load image-archive --name demo \/\S+$/),
    expect.stringMatching(/^load image-archive --name demo \/\S+$/),
    expect.stringMatching(`^export logs --name demo ${home}/kind-logs-\\d{10}$`),
    expect.stringMatching(/^delete cluster --name demo --kubeconfig \S+\/seatrial-\S+$/),
  ]);
  expect(existsSync(dirname(cluster.kubeconfig))).toBe(false);
});

test("refuses the name of a cluster that exists, and no other", async () => {
  standIn({ get: "echo other; echo demo" });
  await expect(start({ name: "demo" })).rejects.toThrow("a kind cluster named demo already exists");
  expect(verbs()).toEqual(["get"]);
  await (await start({ name: "dem" })).stop();
});

test.each([
  ["no container engine", { get: "echo 'ERROR: failed to list clusters' >&2; exit 1" }, ["get"]],
  ["a refused configuration", { create: "echo 'ERROR: unable to decode config' >&2; exit 1" }, ["get", "create"]],
  [
    "a name taken since we looked",
    { create: `echo 'ERROR: node(s) already exist for a cluster with the name "kind"' >&2; exit 1` },
    ["get", "create"],
  ],
  [
    "a name taken since kind looked",
    { create: `${preparing}; sleep 0.05; echo 'ERROR: The container name "/kind" is already in use' >&2; exit 1` },
    ["get", "create"],
  ],
  [
    "nodes that fail",
    { create: `${preparing}; echo ERROR: kubeadm >&2; exit 1` },
    ["get", "create", "export", "delete"],
  ],
  [
    "a failed load",
    { load: "echo ERROR: failed to load image >&2; exit 1" },
    ["get", "create", "load", "export", "delete"],
  ],
])("after %s, reports kind's words and deletes only what it made", async (_, steps, expected) => {
  standIn(steps);
  await expect(start({ containers: ["a"] })).rejects.toThrow(/^kind .* exited with status 1.*ERROR/s);
  expect(verbs()).toEqual(expected);
});

test("kind's stack trace does not hide its error", async () => {
  standIn({ create: "echo ERROR: the cause; echo 'Stack Trace: '; seq 30; exit 1" });
  await expect(start({ verbosity: 2 })).rejects.toThrow(/ERROR: the cause$/);
});

test("an interrupted start deletes the cluster", async () => {
  standIn({ create: `${preparing}; sleep 300` });
  const controller = new AbortController();
  const onProgress = (text) => text.includes("Preparing") && controller.abort(new Error("enough"));
  await expect(start({ signal: controller.signal, verbosity: 1, onProgress })).rejects.toThrow(/^enough$/);
  expect(verbs()).toEqual(["get", "create", "delete"]);
});

test("logs that cannot be saved do not prevent deletion; a failed deletion is an error, and is tried again", async () => {
  standIn({ export: "exit 1", delete: "echo stuck; exit 1" });
  const { firstOutput, temporary } = startHarness(`
    const cluster = await api.startKind(${JSON.stringify(defaults())});
    await cluster.stop().catch((error) => console.log(error.message));`);
  expect(await firstOutput).toMatch(/^kind delete cluster exited with status 1.*stuck/s);
  await eventually(() => expect(readdirSync(temporary)).toEqual([]));
  expect(verbs()).toEqual(["get", "create", "export", "delete", "delete"]);
});

test.each([
  ["while it starts", { create: `${preparing}; sleep 300` }, true],
  ["once it runs", {}, false],
])("SIGKILL %s deletes the cluster", async (_, steps, keep) => {
  standIn(steps);
  const { child, firstOutput, temporary } = startHarness(`
    const onProgress = (text) => ${keep} && text.includes("Preparing") && console.log("starting");
    await api.startKind({ ...${JSON.stringify({ ...defaults(), keep, verbosity: 1 })}, onProgress });
    console.log("running");
    setInterval(() => {}, 1000);`);
  await firstOutput;
  child.kill("SIGKILL");
  await eventually(() => expect(readdirSync(temporary)).toEqual([]));
  expect(verbs()).toEqual(["get", "create", "delete"]);
});

test("a kept cluster outlives the run, and howToStop removes it", async () => {
  const { firstOutput, exited, temporary } = startHarness(`
    const cluster = await api.startKind(${JSON.stringify({ ...defaults(), keep: true })});
    await cluster.stop();
    console.log(JSON.stringify(cluster));`);
  const { kubeconfig, howToStop } = JSON.parse(await firstOutput);
  await exited;
  expect(verbs()).toEqual(["get", "create", "export"]);
  expect(readFileSync(kubeconfig, "utf8")).toBe("made\n");
  await run("sh", ["-c", howToStop]);
  expect(calls().at(-1)).toBe(`delete cluster --name kind --kubeconfig ${kubeconfig}`);
  expect(readdirSync(temporary)).toEqual([]);
});

test.each(["ends", "is killed"])("a kept cluster's nodes on podman are alive after the run %s", async (ending) => {
  // As podman starts conmon: in a session of its own, with the caller's environment.
  const conmon = `setsid sh -c 'echo $$ > ${home}/pid; exec sleep 300' > /dev/null 2>&1 &`;
  const waits = `until [ -s ${home}/pid ]; do sleep 0.01; done`;
  standIn({ create: `${preparing}; ${conmon} ${waits}; while [ "$1" != --kubeconfig ]; do shift; done; : > "$2"` });
  const { exited, temporary } = startHarness(`
    await api.startKind(${JSON.stringify({ ...defaults(), keep: true })});
    if (${ending === "is killed"}) process.kill(process.pid, "SIGKILL");`);
  await exited;
  const pid = Number(readFileSync(join(home, "pid"), "utf8"));
  onTestFinished(() => isAlive(pid) && process.kill(pid, "SIGKILL"));
  // The reaper removes the run's own folder last.
  await eventually(() => expect(readdirSync(temporary)).toHaveLength(1));
  expect(isAlive(pid)).toBe(true);
});

test("with podman alone, images and volumes come from it", async () => {
  rmSync(join(home, "docker"));
  standInEngine(home, "podman", { "op:dev": "localhost/op:dev" });
  standIn({ load: `[ $2 = image-archive ] && cp "$5" ${home}/loaded.tar` });
  await (await start({ containers: ["op:dev"], nodeCache: true })).stop();
  expect(tagsIn(join(home, "loaded.tar"))).toEqual(["localhost/op:dev", "op:dev"]);
  expect(linesOf(join(home, "podman.calls"))[0]).toBe("volume create --driver local kind-0");
});

test("an image that no engine has is named, and the cluster is deleted", async () => {
  await expect(start({ containers: ["absent"] })).rejects.toThrow("cannot find the image absent");
  expect(verbs()).toEqual(["get", "create", "export", "delete"]);
});

test.each([
  [0, "get clusters", false],
  [1, "get clusters", true],
  [3, "--verbosity=2 get clusters", true],
])("verbosity %i", async (verbosity, firstCall, isShown) => {
  const lines = [];
  await (await start({ verbosity, onProgress: (line) => lines.push(line) })).stop();
  expect(calls()[0]).toBe(firstCall);
  expect(lines.includes(" • Preparing nodes 📦   ...")).toBe(isShown);
});

const cacheMount = (hostPath) => ({ containerPath: "/var/lib/containerd", hostPath });

test("the node cache adds a volume to each node, after its own mounts", async () => {
  const text = `\uFEFF${header}nodes:\n- role: control-plane\n  extraMounts: [{hostPath: /a}]\n- role: worker\n`;
  const cluster = await start({ config: writeConfig(text.replaceAll("\n", "\r\n")), nodeCache: true });
  expect(JSON.parse(readFileSync(configGiven(), "utf8")).nodes).toEqual([
    { role: "control-plane", extraMounts: [{ hostPath: "/a" }, cacheMount("/volumes/kind-0")] },
    { role: "worker", extraMounts: [cacheMount("/volumes/kind-1")] },
  ]);
  expect(linesOf(join(home, "docker.calls")).slice(0, 2)).toEqual([
    "volume create --driver local kind-0",
    "volume inspect --format {{.Mountpoint}} kind-0",
  ]);
  await cluster.stop();
});

test("a volume that cannot be made is reported, and the start goes on", async () => {
  writeScript(join(home, "docker"), "exit 1");
  const onProgress = vi.fn();
  await (await start({ nodeCache: true, onProgress })).stop();
  expect(onProgress).toHaveBeenCalledWith("Node 0 will have no cache: docker volume create exited with status 1");
  expect(JSON.parse(readFileSync(configGiven(), "utf8")).nodes).toEqual([{}]);
});

test("a configuration with an old apiVersion, which kuttl takes, is brought up to date", async () => {
  await (await start({ config: writeConfig("apiVersion: kind.sigs.k8s.io/v1alpha3\nnodes: [{}]") })).stop();
  expect(JSON.parse(readFileSync(configGiven(), "utf8"))).toEqual({
    kind: "Cluster",
    apiVersion: "kind.x-k8s.io/v1alpha4",
    nodes: [{}],
  });
});

test.each([
  ["# nothing\n", "is empty", undefined],
  ["apiVersion: v1\nkind: Pod", "kind: Cluster", 2],
  [`${header}nodes: 3`, "nodes must be a list", 3],
  [`${header}nodes:\n- worker`, "a node must be a map", 4],
  [`${header}nodes:\n- role: worker\n  extraMounts: /a`, "extraMounts must be a list", 5],
])("a bad configuration %j is refused before anything runs", async (text, message, line) => {
  const file = writeConfig(text);
  const error = await start({ config: file }).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error.source).toEqual({ file, line });
  expect(calls()).toEqual([]);
});

test("a bad name and a missing kind program are explained", async () => {
  await expect(start({ name: "My_Cluster" })).rejects.toThrow("cannot name a kind cluster");
  vi.stubEnv("PATH", scratch());
  await expect(start()).rejects.toThrow("needs the kind program on PATH");
});
