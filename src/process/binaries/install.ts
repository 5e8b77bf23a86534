// Installs into the cache. A binary is fetched into a staging folder, run once, and only then renamed into place, so
// that a concurrent or interrupted install cannot leave a partial file.
import { mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, reasonOf, UserError } from "../../util/errors.ts";
import { isExecutable } from "../path.ts";
import { undoIfAbandoned } from "../reaper.ts";
import { fetchFromReleases } from "./archives.ts";
import {
  type BinaryName,
  binaryNames,
  binaryVersion,
  describeBinaries,
  type InstallRequest,
  installDirectory,
} from "./catalog.ts";
import { fetchFromConda } from "./conda.ts";

const sources: ((request: InstallRequest) => Promise<void>)[] = [fetchFromConda, fetchFromReleases];

async function publish({ names, into, signal }: InstallRequest, directory: string): Promise<void> {
  // Other binaries in the same download are kept too, to save downloading it again.
  const fetched = binaryNames.filter((name) => names.includes(name) || isExecutable(join(into, name)));
  for (const name of fetched) {
    if (!isExecutable(join(into, name))) throw new UserError(`the download does not contain ${name}`);
    if (!(await binaryVersion(name, join(into, name), signal))) {
      throw new UserError(`the ${name} that was downloaded does not run on this machine`);
    }
  }
  for (const name of fetched) {
    if (!isExecutable(join(directory, name))) renameSync(join(into, name), join(directory, name));
  }
}

async function inStaging(directory: string, work: (staging: string) => Promise<void>): Promise<void> {
  let staging: string;
  try {
    mkdirSync(directory, { recursive: true });
    staging = mkdtempSync(join(directory, ".installing-"));
  } catch (error) {
    throw new UserError(`cannot write to ${directory}: ${reasonOf(error)}. XDG_CACHE_HOME chooses another place.`);
  }
  const disarm = undoIfAbandoned(["rm", "-rf", staging]);
  try {
    await work(staging);
  } finally {
    await rm(staging, { recursive: true, force: true, maxRetries: 3 });
    disarm();
  }
}

export async function install(
  names: BinaryName[],
  version: string,
  { onProgress, signal }: Pick<InstallRequest, "onProgress" | "signal">,
): Promise<void> {
  const directory = installDirectory(version);
  const failures: string[] = [];
  for (const fetch of sources) {
    let installed = false;
    await inStaging(directory, async (into) => {
      const request = { names, version, into, onProgress, signal };
      try {
        await fetch(request);
        await publish(request, directory);
        installed = true;
      } catch (error) {
        signal?.throwIfAborted();
        if (!(error instanceof UserError || codeOf(error))) throw error;
        failures.push(reasonOf(error));
      }
    });
    if (installed) return onProgress?.(`Installed in ${directory}`);
  }
  throw new UserError(
    [
      `cannot install ${describeBinaries(names, version)}:`,
      ...failures.map((failure) => `- ${failure}`),
      "To use your own binaries, put them on PATH or in the folder that KUBEBUILDER_ASSETS names.",
    ].join("\n"),
  );
}
