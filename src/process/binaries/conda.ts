import { copyFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { UserError } from "../../util/errors.ts";
import { formatDuration } from "../../util/time.ts";
import { describeFailure, run } from "../child.ts";
import { findOnPath, isExecutable } from "../path.ts";
import { binaryNames, catalog, type InstallRequest } from "./catalog.ts";

const timeoutMs = 20 * 60_000;
const progressEveryMs = 10_000;

function findConda(): string | undefined {
  // Their shell hooks define a function and set these variables, and may put nothing on PATH.
  const { MAMBA_EXE, CONDA_EXE } = process.env;
  const candidates = [findOnPath("micromamba"), findOnPath("mamba"), MAMBA_EXE, findOnPath("conda"), CONDA_EXE];
  return candidates.find((file) => file && isExecutable(file));
}

export async function fetchFromConda({ names, version, into, onProgress, signal }: InstallRequest): Promise<void> {
  const conda = findConda();
  if (!conda) throw new UserError("there is no micromamba, mamba or conda on PATH");
  const packages = [...new Set(names.map((name) => catalog[name].conda(version)))];
  const prefix = join(into, "environment");
  onProgress?.(`Installing ${packages.join(" ")} from conda-forge with ${basename(conda)}`);
  const started = performance.now();
  const ticker = setInterval(
    () => onProgress?.(`Still installing after ${formatDuration(performance.now() - started)}`),
    progressEveryMs,
  );
  // The binaries are self-contained, so they need neither their dependencies nor the environment. No --quiet: it also
  // silences micromamba's errors.
  const flags = ["--yes", "--no-deps", "--override-channels", "--channel", "conda-forge"];
  const result = await run(conda, ["create", ...flags, "--prefix", prefix, ...packages], {
    // With a package cache each, installs share nothing, and an interrupted one cannot spoil the user's.
    env: { CONDA_PKGS_DIRS: join(into, "packages"), CONDA_REGISTER_ENVS: "false" },
    timeoutMs,
    signal,
  }).finally(() => clearInterval(ticker));
  if (result.code !== 0) throw new UserError(describeFailure(basename(conda), result));
  for (const name of binaryNames) {
    const file = join(prefix, "bin", name);
    // A copy, because conda may have made a link.
    if (isExecutable(file)) await copyFile(file, join(into, name));
  }
}
