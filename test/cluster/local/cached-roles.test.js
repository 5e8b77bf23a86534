import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startControlPlane } from "../../../src/local/control-plane.ts";
import { findBinaries } from "../../../src/process/binaries/find.ts";
import { scratch } from "../../support/processes.js";
import { Space } from "./support.js";

async function startAndRead() {
  const cluster = await startControlPlane();
  const { client, close } = new Space(cluster.kubeconfig);
  try {
    const { items } = await client.send("GET", "/apis/rbac.authorization.k8s.io/v1/clusterroles");
    const system = await client.send("GET", "/api/v1/namespaces/kube-system");
    return { roles: items.map(({ metadata, rules }) => ({ uid: metadata.uid, rules })), id: system.metadata.uid };
  } finally {
    close();
    await cluster.stop();
  }
}

test("a second cluster gets the first one's built-in roles, and nothing else of it", async () => {
  for (const [name, file] of Object.entries(await findBinaries(["etcd", "kube-apiserver", "kubectl"])))
    vi.stubEnv(`TEST_ASSET_${name.toUpperCase().replace("-", "_")}`, file);
  vi.stubEnv("XDG_CACHE_HOME", scratch());
  onTestFinished(() => vi.unstubAllEnvs());

  const first = await startAndRead();
  const folder = join(process.env.XDG_CACHE_HOME, "seatrial/roles");
  const [{ entries }] = readdirSync(folder).map((file) => JSON.parse(readFileSync(join(folder, file), "utf8")));
  const kinds = new Set(entries.map(({ key }) => atob(key).split("/")[2]));
  expect([...kinds].sort()).toEqual(["clusterrolebindings", "clusterroles", "rolebindings", "roles"]);

  const second = await startAndRead();
  expect(second.roles).toEqual(first.roles);
  expect(second.id).not.toBe(first.id);
});
