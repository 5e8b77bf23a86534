// Makes `inject("bareKubeconfig")` and its like ask shared-clusters.js for that cluster, and block until it is up.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, inject } from "vitest";
import { clustersNamedIn, stoppedEarly } from "./cluster-users.js";

const { directory, names, isWholeRun } = inject("clusterRequests");
const { testPath } = expect.getState();
const named = clustersNamedIn(testPath);
const startMs = 300_000;

function kubeconfigOf(name) {
  if (stoppedEarly.includes(name) && !named.includes(name))
    throw new Error(`this file must name "${name}", or that cluster could be stopped while it is in use`);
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

// Waiting for one later would stall the tests that run beside the one that asks.
if (isWholeRun) named.forEach(kubeconfigOf);
afterAll(() => writeFileSync(join(directory, `${encodeURIComponent(testPath)}.ended`), ""));
