// A local cluster whose nodes run each container's `command` as a process of this machine, for tests alone.
// Images are ignored, and a container without a command is only simulated. There is no mount namespace: a volume is a
// temporary folder, whose path replaces the mount's in arguments and variables, and the pod's token is reached through
// KUBECONFIG.
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "../../src/kube/client.ts";
import { Connection } from "../../src/kube/connection/connection.ts";
import { kubeconfigText, loadAccess } from "../../src/kube/connection/kubeconfig.ts";
import { startLocalCluster } from "../../src/local/local-cluster.ts";
import { Log } from "../../src/local/simulator/pods/log.ts";
import { SimulatedRuntime } from "../../src/local/simulator/pods/simulated-runtime.ts";
import { shellJoin } from "../../src/util/shell.ts";
import { environmentOf, expand, filesOf } from "./process-node-pod.js";

class ProcessRuntime {
  #simulated = new SimulatedRuntime(() => ({}));
  #lives = new Map();

  constructor(node, wake) {
    this.node = node;
    this.wake = wake;
  }

  pull = ({ spec }) => (spec.image.startsWith("missing.invalid/") ? "not found" : undefined);
  isRepaired = () => false;
  log = (run) => (run.spec.command ? this.#lifeOf(run).log : this.#simulated.log(run));

  inspect(run) {
    if (!run.spec.command) return this.#simulated.inspect(run);
    const { exit } = this.#lifeOf(run);
    return exit ? { exit } : { started: true, ready: true };
  }

  stop(run, deadline) {
    if (!run.spec.command) return this.#simulated.stop(run, deadline);
    const life = this.#lifeOf(run);
    if (life.exit) return { exit: life.exit };
    if (Date.now() >= deadline) this.#signal(life, "SIGKILL");
    else if (!life.signal) this.#signal(life, "SIGTERM");
    return { changesAt: Math.max(deadline, Date.now() + 100) };
  }

  remove(pod) {
    this.#simulated.remove(pod);
    for (const life of this.#lives.values())
      if (life.pod.metadata.uid === pod.metadata.uid) this.#signal(life, "SIGKILL");
  }

  /** Of the pod with this name, or of all. */
  kill(name) {
    for (const life of this.#lives.values())
      if (!name || life.pod.metadata.name === name) this.#signal(life, "SIGKILL");
  }

  #signal(life, signal) {
    life.signal = signal;
    life.child?.kill(signal);
  }

  #lifeOf({ pod, spec, attempt }) {
    const key = `${pod.metadata.uid}/${spec.name}/${attempt}`;
    if (!this.#lives.has(key)) {
      const life = { pod, log: new Log() };
      this.#lives.set(key, life);
      void this.#run(life, spec)
        .catch((error) => ({ exitCode: 128, reason: "StartError", message: error.message }))
        .then((exit) => {
          life.exit = exit;
          life.log.end();
          this.wake(pod);
        });
    }
    return this.#lives.get(key);
  }

  async #run(life, spec) {
    const { pod } = life;
    const { client, folder, access, path } = this.node;
    const root = join(folder, pod.metadata.uid);
    const mounts = await Promise.all(
      (spec.volumeMounts ?? []).map(async ({ name, mountPath }) => {
        const directory = join(root, name);
        mkdirSync(directory, { recursive: true });
        const volume = pod.spec.volumes.find((one) => one.name === name);
        for (const [file, bytes] of await filesOf(volume, pod, client)) writeFileSync(join(directory, file), bytes);
        return { mountPath, directory };
      }),
    );
    const onHost = (text) => {
      const mount = mounts.find(({ mountPath }) => `${text}/`.startsWith(`${mountPath}/`));
      return mount ? mount.directory + text.slice(mount.mountPath.length) : text;
    };
    const [KUBECONFIG, TMPDIR] = [join(root, "kubeconfig"), join(root, "tmp")];
    mkdirSync(TMPDIR, { recursive: true });
    const tokenFile = onHost("/var/run/secrets/kubernetes.io/serviceaccount/token");
    writeFileSync(KUBECONFIG, kubeconfigText({ cluster: access.cluster, user: { tokenFile } }));
    const own = await environmentOf(spec, pod, client);
    const env = { PATH: path, KUBECONFIG, TMPDIR, HOSTNAME: pod.metadata.name };
    for (const [name, value] of Object.entries(own)) env[name] = onHost(value);
    const [program, ...args] = [...spec.command, ...(spec.args ?? [])].map((word) => onHost(expand(word, own)));
    const child = spawn(program, args, {
      cwd: onHost(spec.workingDir ?? root),
      env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    life.child = child;
    if (life.signal) child.kill(life.signal);
    for (const input of [child.stdout, child.stderr])
      createInterface({ input }).on("line", (line) => life.log.append(`${line}\n`, Date.now()));
    const exitCode = await new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code, signal) => resolve(code ?? 128 + constants.signals[signal]));
    });
    return { exitCode, reason: exitCode === 0 ? "Completed" : "Error" };
  }
}

/** `bin` is the script that `seatrial` stands for in pods. Gives `{ kubeconfig, client, killPod(name), stop() }`. */
export async function startProcessNode({ bin, binDirectory }) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "process-node-")));
  writeFileSync(join(folder, "seatrial"), `#!/bin/sh\nexec ${shellJoin([process.execPath, bin])} "$@"\n`, {
    mode: 0o755,
  });
  const node = { folder };
  let runtime;
  const cluster = await startLocalCluster({
    nodes: 1,
    runtime(wake) {
      runtime = new ProcessRuntime(node, wake);
      return runtime;
    },
  });
  node.path = [folder, binDirectory ?? cluster.binDirectories, process.env.PATH].flat().join(delimiter);
  node.access = loadAccess({ kubeconfig: cluster.kubeconfig });
  node.client = new Client(new Connection(node.access));
  return {
    kubeconfig: cluster.kubeconfig,
    client: node.client,
    killPod: (name) => runtime.kill(name),
    async stop() {
      runtime.kill();
      node.client.connection.close();
      await cluster.stop();
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
