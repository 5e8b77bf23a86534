import { expect } from "vitest";
import { parseYaml } from "../../../src/languages/yaml/read.ts";
import { patient, sh, trying } from "../../cluster/chainsaw/support.js";
import { configMap, test } from "../../support/cli.js";

test.for([
  [[], true],
  [["--no-color"], false],
])("with %j, forced colours are printed: %s", async ([flags, isColored], { project }) => {
  const env = { NO_COLOR: undefined, FORCE_COLOR: "1" };
  const { stdout } = await project
    .write(trying(sh("true")))
    .run(["test", "--no-cluster", ...patient, ...flags], { env });
  expect([stdout.includes("PASS"), stdout.includes("\x1b[")]).toEqual([true, isColored]);
});

test("a Job takes an existing account and pull secret", async ({ project }) => {
  const flags = "--job-namespace ci --service-account tester --image-pull-secret registry";
  const { stdout } = await project.write({ "t/a/00-x.yaml": configMap("a") }).run(`manifest job t ${flags}`);
  expect(parseYaml(stdout, "manifest").at(-1).value.spec.template.spec).toMatchObject({
    serviceAccountName: "tester",
    imagePullSecrets: [{ name: "registry" }],
  });
});
