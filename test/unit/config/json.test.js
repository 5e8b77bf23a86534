import { expect, onTestFinished } from "vitest";
import { loadConfig } from "../../../src/config/load.ts";
import { document, sh, trying } from "../../cluster/chainsaw/support.js";
import { script, test, v1 } from "../../support/cli.js";

test("a RunConfig with both formats, controllers and monitors survives JSON", async ({ project }) => {
  project.write({
    "seatrial.yaml": v1.testSuite({
      testDirs: ["t"],
      maxTime: "10m",
      local: true,
      controlPlaneArgs: ["--v=1", "--cert-dir={{ .CertDir }}"],
      commands: [{ script: "true" }],
      controllers: [{ name: "manager", command: "bin/manager" }],
      monitors: { mode: "enforce", exceptions: [{ monitor: "restarts", kind: "Pod", reason: "known" }] },
    }),
    ".chainsaw.yaml": document("Configuration", { timeouts: { assert: "1m" } }),
    "t/old/0-a.yaml": script("true"),
    "t/new/chainsaw-test.yaml": trying(sh("true"))["chainsaw-test.yaml"],
  });
  const home = process.cwd();
  process.chdir(project.directory);
  onTestFinished(() => process.chdir(home));
  const config = await loadConfig({
    suite: { test: "^o", exclude: ["x"], timeout: 0, templateVars: { list: [1, null] }, envLabels: { a: "b" } },
    run: { parallel: 0, retries: 1 },
    selection: { shard: { index: 1, of: 2 } },
    output: { formats: "xml,html" },
    chainsaw: { selectors: ["a=b"], clusters: ["other=file:context"], execTimeout: 0, reportFormat: "JSON" },
  });
  expect(config).toMatchObject({
    sources: [{ type: "kuttl" }, { type: "chainsaw" }],
    controllers: { controllers: [{ name: "manager" }] },
    warnings: expect.arrayContaining([expect.objectContaining({ source: expect.anything() })]),
  });
  expect(JSON.parse(JSON.stringify(config))).toEqual(config);
});
