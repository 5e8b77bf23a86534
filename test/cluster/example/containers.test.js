// The examples and builtin:cluster, on the real node.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { load } from "js-yaml";
import { describe } from "vitest";
import { apiOf } from "../../support/api.js";
import { test } from "../../support/cli.js";
import { archiveOf, imageOf } from "../../support/image-archive.js";
import { operatorArchive, redisArchive, scriptImage } from "../../support/images.js";

const repository = fileURLToPath(new URL("../../..", import.meta.url));
const onNode = { cluster: "node" };

/** Builds the copy, since another test may be building the example itself. */
function copyExample(project, name) {
  const filter = (path) => !/\/(dist|node_modules|\.seatrial)$/.test(path);
  cpSync(join(repository, "examples", name), project.directory, { recursive: true, filter });
  symlinkSync(join(repository, "node_modules"), project.path("node_modules"));
  project.write({ "package.json": { type: "module" } });
  execFileSync(process.execPath, [join(repository, "scripts/bundle.js")], { cwd: project.directory });
}

const loading = (archives) => archives.flatMap((archive) => ["--load-image", archive]);

describe.concurrent("on the real node", { timeout: 300_000 }, () => {
  test("builtin:cluster passes", async ({ project, expect }) => {
    const flags = "--timeout 120 --template-var image=seatrial.test/busybox:1";
    const { code, output } = await project.run(`test builtin:cluster ${flags}`, onNode);
    expect(code, output).toBe(0);
    expect(output).toContain("9 passed, 0 failed");
  });

  test("the example operator passes as a pod, with its RBAC and webhook", async ({
    project,
    expect,
    onTestFinished,
  }) => {
    copyExample(project, "operator");
    const archives = await Promise.all([
      operatorArchive(project.path("dist/operator.js")),
      ...["1.27", "1.28"].map((tag) => archiveOf(`nginx:${tag}`, scriptImage("trap exit TERM; sleep 999 & wait"))),
      // A container that starts and then exits is ready for a moment, since the operator gives it no probe.
      archiveOf("nginx:seatrial-crash-loop", imageOf({ layers: [{ file: "" }], config: { Cmd: ["/absent"] } })),
    ]);
    onTestFinished(async () => {
      const api = apiOf("node");
      await api.delete("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/website-operator");
      await api.delete("/api/v1/namespaces/website-system");
    });
    const flags = ["--config", "as-pod.yaml", "--containers", "--timeout", "120", ...loading(archives)];
    const { code, output } = await project.run(["test", ...flags], onNode);
    expect(code, output).toBe(0);
    expect(output).toContain("7 passed, 0 failed");
  });

  test("the Redis operator keeps its data over a killed pod, and fails where it would not", async ({
    project,
    expect,
  }) => {
    copyExample(project, "redis");
    const suite = load(readFileSync(project.path("seatrial.yaml"), "utf8"));
    project.write({
      "seatrial.yaml": { ...suite, timeout: 120, controllers: [{ ...suite.controllers[0], build: undefined }] },
    });
    const good = await project.run(["test", ...loading([await redisArchive("redis:7")])], onNode);
    expect(good.code, good.output).toBe(0);
    expect(good.output).toContain("2 passed, 0 failed");
    const bad = await project.run("test --test keeps-data", { ...onNode, env: { BUG: "wrong-folder" } });
    expect(bad).toMatchObject({ code: 1, output: expect.stringMatching(/03-read.yaml:\d+: .*ahoy/s) });
  });
});
