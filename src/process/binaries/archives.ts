import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { download } from "../../util/download.ts";
import { UserError } from "../../util/errors.ts";
import { type BinaryName, catalog, compareVersions, platform, satisfiesVersion } from "./catalog.ts";
import { type Release, releases } from "./releases.ts";
import type { FetchOptions, Source } from "./source.ts";

const maxBytes = 2 ** 30;
const progressEveryMs = 2000;

const megabytes = (bytes: number) => Math.round(bytes / 1e6);

const checksumOf = ({ sha512, sha256 }: Release) => (sha512 ?? sha256)?.[platform()];

function usableBinaries(release: Release, version: string): BinaryName[] {
  if (!checksumOf(release)) return [];
  return release.binaries.filter(
    (name) => !catalog[name].isKubernetesServer || satisfiesVersion(release.version, version),
  );
}

async function downloadChecked(release: Release, file: string, { onProgress, signal }: FetchOptions): Promise<void> {
  const url = release.url(platform());
  onProgress?.(`Downloading ${url}`);
  let reported = performance.now();
  const report = (bytes: number, total?: number) => {
    if (performance.now() - reported < progressEveryMs) return;
    reported = performance.now();
    onProgress?.(`Downloaded ${megabytes(bytes)}${total ? ` of ${megabytes(total)}` : ""} MB`);
  };
  await pipeline(download(url, { signal, maxBytes, onProgress: report }), createWriteStream(file));
  const hash = createHash(release.sha512 ? "sha512" : "sha256");
  await pipeline(createReadStream(file), hash, { signal });
  if (hash.digest("hex") !== checksumOf(release)) {
    throw new UserError(`${url} does not match its published checksum`);
  }
}

async function fetchRelease(release: Release, names: BinaryName[], options: FetchOptions): Promise<void> {
  const { into } = options;
  const { folder } = release;
  if (folder === undefined) return downloadChecked(release, join(into, ...release.binaries), options);
  const { extract } = await import("tar");
  const file = join(into, "archive.tar.gz");
  await downloadChecked(release, file, options);
  const wanted = names.map((name) => (folder ? `${folder}/${name}` : name));
  const strip = folder ? folder.split("/").length : 0;
  await extract({ file, cwd: into, strip, preserveOwner: false, strict: true }, wanted);
}

/** The versions of a binary that there is an archive of for this platform, oldest first. */
export function releasedVersions(name: BinaryName): string[] {
  const found = releases.filter((release) => checksumOf(release) && release.binaries.includes(name));
  return [...new Set(found.map(({ version }) => version))].sort(compareVersions);
}

export const fromReleases: Source = (name, version) => {
  // The nearest minor has the etcd that this one expects, and a kubectl that can talk to it.
  const distance = (release: Release) =>
    Math.abs(Number(release.version.split(".")[1]) - Number(version.split(".")[1]));
  const preferred = [...releases].sort((a, b) => distance(a) - distance(b));
  const release = preferred.find((candidate) => usableBinaries(candidate, version).includes(name));
  if (release) {
    const id = release.url(platform());
    return { id, fetch: (options) => fetchRelease(release, usableBinaries(release, version), options) };
  }
  const known = releasedVersions(name);
  const others = known.length > 0 ? `, only for ${known.join(", ")}` : "";
  const what = catalog[name].isKubernetesServer ? `${name} ${version}` : name;
  return `seatrial has no checksum for ${what} on ${platform()}${others}`;
};
