// Clusters of the tests' own: one beside the shared one, which is killed, and one with a way out.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { expect, inject, vi } from "vitest";
import { findBinaries } from "../../../src/process/binaries/find.ts";
import { attempt } from "../../../src/util/errors.ts";
import { script, test, testSuite } from "../../support/cli.js";
import { busyboxArchive } from "../../support/images.js";
import { isRoot } from "../../support/ordinary-user.js";
import { writeSuite } from "../controllers/support.js";
import { fetching, pod, privilegedPod, shell } from "./support.js";

const eventually = (check) => vi.waitFor(check, { timeout: 200_000, interval: 200 });
const pids = () => readdirSync("/proc").filter((name) => /^\d+$/.test(name));
const networkOf = (pid) => attempt(() => readlinkSync(`/proc/${pid}/ns/net`));
const ready = (name) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name },
  status: { containerStatuses: [{ ready: true }] },
});
const processesOf = (text) =>
  pids().filter((pid) =>
    [attempt(() => readFileSync(`/proc/${pid}/cmdline`, "utf8")), attempt(() => readlinkSync(`/proc/${pid}/cwd`))].some(
      (one) => one?.includes(text),
    ),
  );

test("a suite for kind outlasts a kubelet's crash, and SIGKILL leaves nothing of it", { timeout: 300_000 }, async ({
  project,
}) => {
  const marker = String(1_000_000 + process.pid);
  const owned = shell(`mkdir -m 700 /data/own; touch /data/own/file; exec sleep ${marker}`, {
    securityContext: { runAsUser: 999 },
    volumeMounts: [{ name: "data", mountPath: "/data" }],
  });
  project.write({
    "kuttl-test.yaml": testSuite({
      testDirs: ["t"],
      startKIND: true,
      kindContainers: [await busyboxArchive()],
      timeout: 90,
    }),
    "t/one/00-pod.yaml": [pod("owner", owned, { volumes: [{ name: "data", emptyDir: {} }] }), privilegedPod("root")],
    "t/one/00-assert.yaml": [ready("owner"), ready("root")],
    "t/one/01-crash.yaml": script("kubectl exec -n $NAMESPACE root -- killall -ABRT kubelet || true"),
    "t/one/02-pod.yaml": pod("later", shell("sleep 1000")),
    "t/one/02-assert.yaml": ready("later"),
    "t/one/03-wait.yaml": script('grep -q SIGABRT "$TMPDIR"/*/*/kubelet.log && touch ../../running && sleep 1000'),
    "tmp/": "",
  });
  const env = { TMPDIR: project.path("tmp"), XDG_STATE_HOME: project.path("state") };
  const run = project.start("test --containers --offline", { cluster: "node", env });
  await eventually(() => expect(project.has("running") || run.child.exitCode !== null).toBe(true));
  expect(project.has("running"), run.output()).toBe(true);
  expect(run.output()).toContain("with a real node");
  expect(run.output()).not.toContain(/server: (\S+)/.exec(readFileSync(inject("nodeKubeconfig"), "utf8"))[1]);
  const [container] = processesOf(`sleep\0${marker}`);
  const networks = [container, ...processesOf(project.path("tmp"))]
    .map(networkOf)
    .filter((one) => one && one !== networkOf("self"));
  expect(new Set(networks).size).toBe(2);
  expect(readFileSync("/proc/self/mountinfo", "utf8")).not.toContain(project.directory);

  run.child.kill("SIGKILL");
  await eventually(() => {
    expect([...processesOf(project.path("tmp")), ...processesOf(`sleep\0${marker}`)]).toEqual([]);
    expect(readdirSync(project.path("tmp"))).toEqual([]);
  });
});

/** A machine of the test's own, which serves on its loopback and at an outside address that has a name. */
async function startMachine(project) {
  // pasta cannot be installed from within.
  const { coredns } = await findBinaries(["coredns", "pasta"]);
  project.write({
    "resolv.conf": "nameserver 127.0.0.53\n",
    Corefile: ". {\n bind 127.0.0.53\n hosts {\n 198.51.100.7 outside.example\n }\n}\n",
    "outside/index.html": "outside\n",
    "loopback/index.html": "loopback\n",
  });
  const setUp = `set -e
    ip link set lo up; ip link add eth0 type veth peer name peer; ip link set eth0 up; ip link set peer up
    ip address add 192.0.2.2/24 dev eth0; ip address add 198.51.100.7/32 dev lo; ip route add default via 192.0.2.1
    mount --bind resolv.conf /etc/resolv.conf
    busybox httpd -f -p 198.51.100.7:80 -h outside & busybox httpd -f -p 127.0.0.1:81 -h loopback & "$0" > /dev/null &
    echo up; read -r _ || kill 0`;
  const holder = spawn("unshare", ["--net", "--mount", "sh", "-c", setUp, coredns], {
    cwd: project.directory,
    detached: true,
  });
  await once(holder.stdout, "data");
  const within = ["nsenter", `--target=${holder.pid}`, "--net", "--mount", "--wd"];
  const state =
    "ip -o link; ip route; ip rule; iptables-save | grep -v '^#'; grep -r . /proc/sys/net/ipv4/ip_*; cat /proc/self/mountinfo";
  return {
    within,
    state: () => execFileSync(within[0], [...within.slice(1), "sh", "-c", state], { encoding: "utf8" }),
    stop: () => holder.stdin.end(),
  };
}

// Only root can count on opening /dev/net/tun, and on making a network that leads nowhere.
test.runIf(isRoot)(
  "root's pods have a way out, but none to the loopback or root's rights",
  { timeout: 300_000 },
  async ({ project }) => {
    const machine = await startMachine(project);
    const before = machine.state();
    const options = { within: machine.within, env: { XDG_STATE_HOME: project.path("state") } };
    const inPod = (name, text) => `kubectl exec -n $NAMESPACE ${name} -- sh -c "${text}"`;
    const steps = {
      "00-pods.yaml": [pod("client", shell("sleep 1000")), privilegedPod("root")],
      "00-assert.yaml": [ready("client"), ready("root")],
      "01-out.yaml": script(`${inPod("client", fetching("outside.example"))} | grep -x outside`),
      "02-loopback.yaml": script(`for host in 127.0.0.1 169.254.1.1 169.254.1.3 192.0.2.1; do
      if ${inPod("root", fetching("$host", 81, 2))} | grep loopback; then exit 1; fi; done`),
      "03-rights.yaml": script(`${inPod("root", "true >> /host/usr/bin/sh")} 2>&1 | grep 'Permission denied'`),
    };
    try {
      const up = await project.run(["cluster", "up", "--load-image", await busyboxArchive()], options);
      expect(up.stderr).toMatch(/with a real node$/m);
      const result = await writeSuite(project, { containers: true, timeout: 90 }, steps).run("test", options);
      expect(result.code, result.output).toBe(0);
      expect(machine.state()).toBe(before);
      expect(await project.run("cluster up --containers=false", options)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("is up with a real node"),
      });
    } finally {
      expect((await project.run("cluster down", options).finally(machine.stop)).code).toBe(0);
    }
    expect(processesOf(project.path("state"))).toEqual([]);
    expect(readdirSync(project.path("state/seatrial/clusters/default"))).toEqual([]);
  },
);
