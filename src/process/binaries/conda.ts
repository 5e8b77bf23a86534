import { basename, join } from "node:path";
import { UserError } from "../../util/errors.ts";
import { formatDuration } from "../../util/time.ts";
import { describeFailure, run } from "../child.ts";
import { findOnPath, isExecutable } from "../path.ts";
import { catalog } from "./catalog.ts";
import { copyBinaries, type FetchOptions, type Source } from "./source.ts";

const timeoutMs = 20 * 60_000;
const progressEveryMs = 10_000;

export function findConda(): string | undefined {
  // Their shell hooks define a function and set these variables, and may put nothing on PATH.
  const { MAMBA_EXE, CONDA_EXE } = process.env;
  const candidates = [findOnPath("micromamba"), findOnPath("mamba"), MAMBA_EXE, findOnPath("conda"), CONDA_EXE];
  return candidates.find((file) => file && isExecutable(file));
}

async function fetchPackage(conda: string, spec: string, { into, shared, onProgress, signal }: FetchOptions) {
  const prefix = join(into, "environment");
  onProgress?.(`Installing ${spec} from conda-forge with ${basename(conda)}`);
  const started = performance.now();
  const ticker = setInterval(
    () => onProgress?.(`Still installing after ${formatDuration(performance.now() - started)}`),
    progressEveryMs,
  );
  // The binaries are self-contained, so they need neither their dependencies nor the environment. No --quiet: it also
  // silences micromamba's errors.
  const flags = ["--yes", "--no-deps", "--override-channels", "--channel", "conda-forge"];
  const result = await run(conda, ["create", ...flags, "--prefix", prefix, spec], {
    // With a package cache each, installs share nothing, and an interrupted one cannot spoil the user's.
    env: { CONDA_PKGS_DIRS: join(shared, "conda"), CONDA_REGISTER_ENVS: "false" },
    timeoutMs,
    signal,
  }).finally(() => clearInterval(ticker));
  if (result.code !== 0) throw new UserError(describeFailure(basename(conda), result));
  await copyBinaries(prefix, ["bin", "lib/cni"], into);
}

export const fromConda: Source = (name, version) => {
  const spec = catalog[name].conda?.(version);
  if (!spec) return undefined;
  const conda = findConda();
  if (!conda) return "there is no micromamba, mamba or conda on PATH";
  return { id: spec, fetch: (options) => fetchPackage(conda, spec, options) };
};
