// A control plane whose API server can be killed and started again. It finds the server through /proc.
import { readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { get } from "node:https";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { importSource } from "./source.js";
import { here } from "./support.js";

const { startControlPlane } = await importSource(here("../src/local/control-plane.ts"));
const { loadAccess } = await importSource(here("../src/kube/connection/kubeconfig.ts"));
const { startDaemon } = await importSource(here("../src/process/daemon.ts"));

/** Our own child that runs in the cluster's folder. */
function findServer(folder) {
  const children = readdirSync("/proc/self/task").flatMap((task) =>
    readFileSync(`/proc/self/task/${task}/children`, "utf8").split(" ").filter(Boolean),
  );
  return children
    .map((pid) => ({ pid: Number(pid), words: readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").slice(0, -1) }))
    .find(({ pid, words }) => words[0]?.endsWith("kube-apiserver") && readlinkSync(`/proc/${pid}/cwd`) === folder);
}

export async function startRestartable() {
  const plane = await startControlPlane({ controllerManager: true, ownControllers: true });
  const cwd = realpathSync(dirname(plane.kubeconfig));
  const { cluster, user } = loadAccess({ kubeconfig: plane.kubeconfig });
  const { hostname, port } = new URL(cluster.server);
  const [ca, cert, key] = [
    cluster["certificate-authority-data"],
    user["client-certificate-data"],
    user["client-key-data"],
  ].map((data) => Buffer.from(data, "base64"));
  const admin = { hostname, port, ca, cert, key };
  const readiness = () =>
    new Promise((resolve) => {
      get({ ...admin, path: "/readyz" }, (reply) => resolve(reply.resume().statusCode)).on("error", () => resolve());
    });
  let { pid, words } = findServer(cwd);
  return {
    admin,
    /** Resolves when the new server is ready. */
    async restart(onKilled) {
      process.kill(pid, "SIGKILL");
      onKilled?.();
      while (await readiness()) await sleep(50);
      ({ pid } = await startDaemon(words[0], words.slice(1), {
        cwd,
        env: process.env,
        logFile: join(cwd, "again.log"),
      }));
      while ((await readiness()) !== 200) await sleep(250);
    },
    stop() {
      process.kill(pid, "SIGKILL");
      return plane.stop();
    },
  };
}
