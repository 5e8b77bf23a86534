// Unpacks a package of the system's own Debian or Ubuntu, which takes no root. apt checks it against signed lists.
import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { UserError } from "../../util/errors.ts";
import { describeFailure, run } from "../child.ts";
import { findOnPath } from "../path.ts";
import { catalog } from "./catalog.ts";
import { copyBinaries, type FetchOptions, type Source } from "./source.ts";

const timeoutMs = 10 * 60_000;

// The hooks of an update would refresh the system's other caches.
const ownLists = (folder: string) => `
Dir::State::Lists "${folder}/lists";
Dir::Cache "${folder}";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
`;

/** Leaves the package's files in the folder `root` of `into`. */
export async function unpackPackage(name: string, { into, shared, onProgress, signal }: FetchOptions): Promise<void> {
  const options = { cwd: into, timeoutMs, signal };
  const folder = join(shared, "apt");
  const config = join(folder, "apt.conf");
  const download = () => run("apt-get", [...(existsSync(config) ? ["-c", config] : []), "download", name], options);
  onProgress?.(`Downloading ${name} with apt-get`);
  let result = await download();
  if (result.code !== 0 && !existsSync(config)) {
    // Container images have no lists, and stale ones name files that the mirrors have dropped.
    onProgress?.("Fetching apt's package lists into a temporary folder");
    await mkdir(join(folder, "lists/partial"), { recursive: true });
    await writeFile(config, ownLists(folder));
    const update = await run("apt-get", ["-c", config, "update"], options);
    // One broken repository fails the update, though the others' lists arrive.
    result = await download();
    if (result.code !== 0 && update.code !== 0) result = update;
  }
  if (result.code !== 0) throw new UserError(describeFailure("apt-get", result));
  const file = (await readdir(into)).find((entry) => entry.endsWith(".deb"));
  const unpacked = await run("dpkg-deb", ["-x", `./${file}`, "root"], options);
  if (unpacked.code !== 0) throw new UserError(describeFailure("dpkg-deb", unpacked));
}

async function fetchPackage(name: string, options: FetchOptions): Promise<void> {
  await unpackPackage(name, options);
  await copyBinaries(join(options.into, "root"), ["usr/sbin", "usr/bin", "usr/lib/cni"], options.into);
}

export const fromDebian: Source = (name) => {
  const id = catalog[name].debian;
  if (!id || !findOnPath("apt-get") || !findOnPath("dpkg-deb")) return undefined;
  return { id, fetch: (options) => fetchPackage(id, options) };
};
