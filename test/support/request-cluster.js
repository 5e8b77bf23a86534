// Makes `inject("bareKubeconfig")` and its like ask shared-clusters.js for that cluster, and block until it is up.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";

const { directory, names } = inject("clusterRequests");
const startMs = 300_000;

function kubeconfigOf(name) {
  const reply = join(directory, `${name}.json`);
  if (!existsSync(reply)) writeFileSync(join(directory, `${name}.request`), "");
  for (const deadline = Date.now() + startMs; !existsSync(reply); ) {
    if (Date.now() > deadline) throw new Error(`the ${name} cluster did not start in time`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 25);
  }
  const { kubeconfig, error } = JSON.parse(readFileSync(reply, "utf8"));
  if (error) throw new Error(`the ${name} cluster did not start: ${error}`);
  return kubeconfig;
}

// vitest can only provide values that are known beforehand, so the getters go on the object that `inject` reads.
const provided = globalThis.__vitest_worker__.providedContext;
for (const name of names)
  Object.defineProperty(provided, `${name}Kubeconfig`, { configurable: true, get: () => kubeconfigOf(name) });
