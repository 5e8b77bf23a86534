import { expect, onTestFinished } from "vitest";
import { loadConfig } from "../../../src/config/load.ts";
import { script, test, v1 } from "../../support/cli.js";

async function clusterOf(project, fields, overrides) {
  project.write({ "seatrial.yaml": v1.testSuite({ testDirs: ["t"], ...fields }), "t/a/0-a.yaml": script("true") });
  const home = process.cwd();
  process.chdir(project.directory);
  onTestFinished(() => process.chdir(home));
  return (await loadConfig(overrides)).cluster;
}

test.for([
  [{}, { containers: true }, "local", true],
  [{ containers: true }, {}, "local", true],
  [{ containers: true }, { local: true }, "local", true],
  [{ startKIND: true }, { containers: true }, "local", true],
  [{ startKIND: true, containers: true }, {}, "local", true],
  [{ startControlPlane: true }, { containers: true }, "local", true],
  [{ containers: true }, { containers: false }, "local", undefined],
  [{ startKIND: true, containers: true }, { containers: false }, "kind", undefined],
  [{ containers: true }, { startKIND: true }, "kind", undefined],
  [{ containers: true }, { local: false }, "existing", undefined],
  [{ local: true }, {}, "local", undefined],
])("a file with %j and the flags %j give a %s cluster", async ([fields, cluster, type, containers], { project }) => {
  const chosen = await clusterOf(project, fields, { cluster });
  expect([chosen.type, chosen.containers]).toEqual([type, containers]);
});

test("the node gets the images of the file, of kind and of the flags", async ({ project }) => {
  const fields = { containers: true, kindContainers: ["a:1"], loadImages: ["b.tar"] };
  expect((await clusterOf(project, fields, { cluster: { loadImages: ["c:1"] } })).images).toEqual([
    "a:1",
    "b.tar",
    "c:1",
  ]);
});

test.for([
  [{ containers: true, startControlPlane: true }, {}, "--containers is for the local cluster"],
  [{}, { cluster: { containers: true, local: false } }, "--containers is for the local cluster"],
  [{ local: true }, { cluster: { loadImages: ["a.tar"] } }, "--load-image needs a node that runs containers"],
  [{ containers: true }, { access: { context: "prod" } }, "this run starts its own cluster"],
])("%j with %j is refused", async ([fields, overrides, message], { project }) => {
  await expect(clusterOf(project, fields, overrides)).rejects.toThrow(message);
});
