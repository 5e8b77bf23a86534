// Installs into the cache. A binary is fetched into a staging folder, run once, and only then renamed into place, so
// that a concurrent or interrupted install cannot leave a partial file.
import { chmodSync, existsSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf, reasonOf, UserError } from "../../util/errors.ts";
import { isExecutable } from "../path.ts";
import { undoIfAbandoned } from "../reaper.ts";
import {
  type BinaryName,
  binaryNames,
  binaryVersion,
  cachedFile,
  catalog,
  describeBinaries,
  installDirectory,
  isNewEnough,
} from "./catalog.ts";
import type { FetchOptions, Offer } from "./source.ts";
import { offersOf, remedyFor } from "./sources.ts";

async function publish(name: BinaryName, version: string, { into, signal }: FetchOptions): Promise<void> {
  if (!existsSync(join(into, name))) throw new UserError(`the download does not contain ${name}`);
  // Other binaries in the same download are kept too, to save downloading it again.
  const fetched = binaryNames.filter((each) => existsSync(join(into, each)));
  for (const each of fetched) {
    // A real node runs its binaries under other user ids.
    chmodSync(join(into, each), 0o755);
    const actual = await binaryVersion(each, join(into, each), signal);
    if (actual === undefined) throw new UserError(`the ${each} that was downloaded does not run on this machine`);
    if (!isNewEnough(each, actual)) {
      throw new UserError(`the ${each} that was downloaded is ${actual}, older than ${catalog[each].minimum}`);
    }
  }
  for (const each of fetched) {
    const file = cachedFile(each, version);
    mkdirSync(dirname(file), { recursive: true });
    if (!isExecutable(file)) renameSync(join(into, each), file);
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

/** Takes each binary from the first source that supplies it. */
export async function install(
  names: BinaryName[],
  version: string,
  { onProgress, signal }: Pick<FetchOptions, "onProgress" | "signal">,
): Promise<void> {
  const isMissing = (name: BinaryName) => !isExecutable(cachedFile(name, version));
  /** Gives the reason if it fails. */
  const take = async (offer: Offer, name: BinaryName, shared: string) => {
    const options = { into: mkdtempSync(join(shared, "fetch-")), shared, onProgress, signal };
    try {
      await offer.fetch(options);
      await publish(name, version, options);
      return undefined;
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof UserError || codeOf(error))) throw error;
      return reasonOf(error);
    } finally {
      await rm(options.into, { recursive: true, force: true, maxRetries: 3 });
    }
  };
  const failedOffers = new Map<string, string>();
  const failures = new Set<string>();
  await inStaging(installDirectory(version), async (shared) => {
    // etcd's archive also holds an API server, which is not to displace the one that came with the other servers.
    for (const name of [...names].sort((a, b) => Number(a === "etcd") - Number(b === "etcd"))) {
      const reasons: string[] = [];
      let lastFailure: string | undefined;
      for (const offer of offersOf(name, version)) {
        if (!isMissing(name)) break;
        if (typeof offer === "object" && !failedOffers.has(offer.id)) {
          if (lastFailure)
            onProgress?.(
              `Trying another source, since ${lastFailure.split("\n")[0]?.replace(". Its last output:", "")}`,
            );
          lastFailure = await take(offer, name, shared);
          if (lastFailure) failedOffers.set(offer.id, lastFailure);
        }
        reasons.push(typeof offer === "string" ? offer : (failedOffers.get(offer.id) ?? ""));
      }
      if (isMissing(name)) for (const reason of reasons) failures.add(reason);
    }
  });
  const missing = names.filter(isMissing);
  if (missing.length > 0) {
    throw new UserError(
      [
        `cannot install ${describeBinaries(missing, version)}:`,
        ...[...failures].map((failure) => `- ${failure}`),
        remedyFor(missing, version),
      ].join("\n"),
    );
  }
  const directories = new Set(names.map((name) => dirname(cachedFile(name, version))));
  onProgress?.(`Installed in ${[...directories].join(" and ")}`);
}
