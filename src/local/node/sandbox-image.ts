// The image of each pod's sandbox. Kubernetes' own pause image would need a registry, so this one is the host's sleep.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeFailure, runForStdout } from "../../process/child.ts";
import { findOnPath } from "../../process/path.ts";
import { UserError } from "../../util/errors.ts";
import { nodeEnvironment } from "./layout.ts";
import { idleCommand } from "./namespaces.ts";

export const sandboxImage = "seatrial.invalid/pause:1";

/** Writes it as `docker save` would, and gives the archive's path. */
export async function writeSandboxImage(folder: string, signal?: AbortSignal): Promise<string> {
  const { create } = await import("tar");
  const programs = ["env", "sleep"].map((name) => findOnPath(name, nodeEnvironment.PATH) ?? name);
  const linked = await runForStdout("ldd", programs, { signal, env: { LD_PRELOAD: "", LD_LIBRARY_PATH: "" } });
  if (linked.code !== 0) throw new UserError(describeFailure("ldd", linked));
  const libraries = new Set(linked.stdout.match(/\/\S+(?= \(0x)/g));
  const staging = join(folder, "pause");
  mkdirSync(staging);
  const layer = join(staging, "layer.tar");
  const files = [...programs, ...libraries].map((file) => file.slice(1));
  await create({ file: layer, cwd: "/", follow: true, portable: true }, files);
  const config = {
    architecture: process.arch === "x64" ? "amd64" : process.arch,
    os: "linux",
    config: { Entrypoint: idleCommand, Env: [`PATH=${nodeEnvironment.PATH}`], User: "65535:65535" },
    rootfs: { type: "layers", diff_ids: [`sha256:${createHash("sha256").update(readFileSync(layer)).digest("hex")}`] },
  };
  const manifest = [{ Config: "config.json", RepoTags: [sandboxImage], Layers: ["layer.tar"] }];
  writeFileSync(join(staging, "config.json"), JSON.stringify(config));
  writeFileSync(join(staging, "manifest.json"), JSON.stringify(manifest));
  const archive = join(folder, "pause.tar");
  await create({ file: archive, cwd: staging, portable: true }, ["manifest.json", "config.json", "layer.tar"]);
  rmSync(staging, { recursive: true });
  return archive;
}
