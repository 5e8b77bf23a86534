import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { chmod, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { download } from "../../util/download.ts";
import { UserError } from "../../util/errors.ts";
import { type BinaryName, catalog, type InstallRequest, satisfiesVersion } from "./catalog.ts";
import { type Release, releases } from "./releases.ts";

const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
const maxBytes = 2 ** 30;
const progressEveryMs = 2000;

const megabytes = (bytes: number) => Math.round(bytes / 1e6);

const checksumOf = ({ sha512, sha256 }: Release) => (sha512 ?? sha256)?.[platform];

function usableBinaries(release: Release, version: string): BinaryName[] {
  if (!checksumOf(release)) return [];
  return release.binaries.filter(
    (name) => !catalog[name].isKubernetesServer || satisfiesVersion(release.version, version),
  );
}

function chooseReleases({ names, version }: InstallRequest): Set<Release> {
  const minor = version.split(".", 2).join(".");
  const preferred = [...releases.filter((release) => satisfiesVersion(release.version, minor)), ...releases];
  return new Set(
    names.map((name) => {
      const release = preferred.find((candidate) => usableBinaries(candidate, version).includes(name));
      if (release) return release;
      const known = releases.flatMap((other) =>
        checksumOf(other) && other.binaries.includes(name) ? other.version : [],
      );
      const others = known.length > 0 ? `, only for ${known.sort().join(", ")}` : "";
      throw new UserError(`seatrial has no checksum for ${name} ${version} on ${platform}${others}`);
    }),
  );
}

async function downloadChecked(release: Release, file: string, { onProgress, signal }: InstallRequest): Promise<void> {
  const url = release.url(platform);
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

export async function fetchFromReleases(request: InstallRequest): Promise<void> {
  const { extract } = await import("tar");
  const file = join(request.into, "archive.tar.gz");
  for (const release of chooseReleases(request)) {
    if (release.folder === undefined) {
      const binary = join(request.into, ...release.binaries);
      await downloadChecked(release, binary, request);
      await chmod(binary, 0o755);
      continue;
    }
    await downloadChecked(release, file, request);
    const wanted = usableBinaries(release, request.version).map((name) => `${release.folder}/${name}`);
    await extract(
      { file, cwd: request.into, strip: release.folder.split("/").length, preserveOwner: false, strict: true },
      wanted,
    );
    await rm(file);
  }
}
