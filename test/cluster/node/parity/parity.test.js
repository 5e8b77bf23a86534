// Holds the simulator to the real node: the same pods must get the same statuses and Events on both.
import { afterAll, beforeAll, expect, inject, test, vi } from "vitest";
import { startLocalCluster } from "../../../../src/local/local-cluster.ts";
import { Project } from "../../../support/cli.js";
import { archiveOf, imageOf } from "../../../support/image-archive.js";
import { busyboxLayer } from "../../../support/images.js";
import { image, scenarios, shortImage } from "./scenarios.js";
import { Side, Twins } from "./twins.js";

vi.setConfig({ maxConcurrency: Object.keys(scenarios).length, testTimeout: 600_000 });

let real;
let simulated;
let cluster;

beforeAll(async () => {
  real = new Side(inject("nodeKubeconfig"));
  // Its own, so that the shared one need not run until the real node's turn.
  cluster = await startLocalCluster();
  simulated = new Side(cluster.kubeconfig);
  const archives = await Promise.all(
    [image, `docker.io/library/${shortImage}`].map((name) =>
      archiveOf(name, imageOf({ layers: [busyboxLayer()], config: { Labels: { name } } })),
    ),
  );
  const project = new Project();
  const up = ["cluster", "up", "--containers", "--offline", ...archives.flatMap((one) => ["--load-image", one])];
  const loaded = await project.run(up, { cluster: "node" }).finally(() => project.remove());
  expect(loaded.code, loaded.output).toBe(0);
  // Messages name the namespace.
  await Promise.all([real.watch(real.namespace), simulated.watch(real.namespace)]);
});

afterAll(() => Promise.all([real.end(), simulated.end()]).finally(cluster.stop));

test.concurrent.for(Object.keys(scenarios))("%s", (name) =>
  scenarios[name](new Twins(name.replaceAll(" ", "-"), real, simulated)),
);
