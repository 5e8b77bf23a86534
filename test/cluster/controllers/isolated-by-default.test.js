import { readlinkSync } from "node:fs";
import { expect, inject, onTestFinished, vi } from "vitest";
import { loadConfig } from "../../../src/config/load.ts";
import { run } from "../../../src/runner/run.ts";
import { script, test } from "../../support/cli.js";
import { writeSuite } from "./support.js";

const refusing = { "tools/unshare": "#!/bin/sh\necho 'unshare failed' >&2; exit 1" };

test.for([
  ["isolates on simulated nodes", { isApart: true }],
  ["gives way to the suite's own choice", { suite: { isolateControllers: false } }],
  ["leaves a controller its way to real pods", { cluster: "bare" }],
  ["warns where the system refuses", { files: refusing, warning: "cannot isolate the controllers: unshare failed" }],
])(
  "a config's `isolated` %s",
  async ([, { suite, files, cluster = "local", isApart = false, warning }], { project }) => {
    const text = "readlink /proc/self/ns/net > network; echo up; exec sleep 99";
    const controllers = [{ name: "op", script: text, ready: { log: "up" } }];
    writeSuite(project, { controllers, ...suite }, { "00-a.yaml": script("true") }, files);
    const home = process.cwd();
    process.chdir(project.directory);
    vi.stubEnv("PATH", `${project.path("tools")}:${process.env.PATH}`);
    onTestFinished(() => {
      process.chdir(home);
      vi.unstubAllEnvs();
    });
    const config = await loadConfig({ access: { kubeconfig: inject(`${cluster}Kubeconfig`) } });
    const warnings = [];
    const onEvent = ({ type, message }) =>
      type === "warning" && /isolate/.test(message) && warnings.push(message.split("\n")[0]);
    const isolated = { ...config, monitors: undefined, controllers: { ...config.controllers, isolated: true } };
    expect((await run(isolated, { reporters: [{ onEvent }] })).status).toBe("passed");
    expect(project.read("network").trim() !== readlinkSync("/proc/self/ns/net")).toBe(isApart);
    expect(warnings).toEqual(warning ? [warning] : []);
  },
);
