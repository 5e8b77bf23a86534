// Writes image archives as `docker save` does, in both Docker's and the OCI layout, with no container engine.
import { createHash, randomUUID } from "node:crypto";
import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { rename, rm, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Header, Pax } from "tar";

export const imagesFolder = join(tmpdir(), `seatrial-test-images-${process.getuid()}`);

export const digestOf = (bytes) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;

/** `files` maps a path to its content, or to `{ content, mode }`, `{ link }` or `{ folder, mode, owner }`. */
export function tarOf(files) {
  const chunks = [];
  const written = new Set(["."]);
  function add(path, entry) {
    if (written.has(path)) return;
    written.add(path);
    add(dirname(path), files[dirname(path)] ?? { folder: true });
    const isContent = typeof entry === "string" || Buffer.isBuffer(entry);
    const { content = "", link, folder, mode = 0o755, owner = 0 } = isContent ? { content: entry } : entry;
    const body = Buffer.from(content);
    const type = link ? "SymbolicLink" : folder ? "Directory" : "File";
    const fields = { path, type, mode, linkpath: link, size: body.length, uid: owner, gid: owner, mtime: new Date(0) };
    const header = new Header(fields);
    if (header.encode()) chunks.push(new Pax({ path, linkpath: link }).encode());
    chunks.push(header.block, body, Buffer.alloc(-body.length & 511));
  }
  for (const [path, entry] of Object.entries(files)) add(path, entry);
  return Buffer.concat([...chunks, Buffer.alloc(1024)]);
}

/** The file or tree `from` on this machine, as files at `to`. */
export function copied(from, to, files = {}, leftOut = undefined) {
  if (leftOut?.test(from)) return files;
  const stats = lstatSync(from);
  if (stats.isSymbolicLink()) files[to] = { link: readlinkSync(from) };
  else if (stats.isFile()) files[to] = { content: readFileSync(from), mode: stats.mode & 0o100 ? 0o755 : 0o644 };
  else for (const name of readdirSync(from).sort()) copied(join(from, name), join(to, name), files, leftOut);
  return files;
}

const media = "application/vnd.oci.image";
export const architecture = process.arch === "x64" ? "amd64" : process.arch;
export const descriptorOf = (type, bytes) => ({
  mediaType: `${media}.${type}`,
  digest: digestOf(bytes),
  size: bytes.length,
});
export const blobPath = (digest) => `blobs/${digest.replace(":", "/")}`;

/** Each of `layers` is a map of files. Gives the manifest's bytes and descriptor, and the blobs by digest. */
export function imageOf({ layers, config, platform }) {
  const tars = layers.map(tarOf);
  const parts = tars.map((tar) => descriptorOf("layer.v1.tar", tar));
  const settings = Buffer.from(
    JSON.stringify({
      architecture,
      os: "linux",
      ...platform,
      config: { Env: ["PATH=/usr/local/bin:/usr/bin:/bin"], ...config },
      rootfs: { type: "layers", diff_ids: parts.map(({ digest }) => digest) },
    }),
  );
  const contents = { config: descriptorOf("config.v1+json", settings), layers: parts };
  const manifest = Buffer.from(
    JSON.stringify({ schemaVersion: 2, mediaType: `${media}.manifest.v1+json`, ...contents }),
  );
  const blobs = new Map([[contents.config.digest, settings], ...parts.map(({ digest }, i) => [digest, tars[i]])]);
  return { ...contents, manifest, descriptor: descriptorOf("manifest.v1+json", manifest), blobs };
}

/** The files of the image's archive. */
export function archiveFiles(name, { config, layers, manifest, descriptor, blobs }) {
  const annotations = { "io.containerd.image.name": name, "org.opencontainers.image.ref.name": name.split(":").at(-1) };
  return {
    ...Object.fromEntries(
      [...blobs, [descriptor.digest, manifest]].map(([digest, bytes]) => [blobPath(digest), bytes]),
    ),
    "index.json": JSON.stringify({ schemaVersion: 2, manifests: [{ ...descriptor, annotations }] }),
    "manifest.json": JSON.stringify([
      { Config: blobPath(config.digest), RepoTags: [name], Layers: layers.map(({ digest }) => blobPath(digest)) },
    ]),
    "oci-layout": '{"imageLayoutVersion":"1.0.0"}',
  };
}

/** The path of an archive that every user can read. It is written once for each content. */
export async function archiveOf(name, image) {
  const folder = imagesFolder;
  const file = join(folder, `${digestOf(name + image.descriptor.digest).slice(-32)}.tar`);
  mkdirSync(folder, { recursive: true });
  if (existsSync(file)) return utimes(file, new Date(), new Date()).then(() => file);
  // Each change to the sources makes another large archive.
  for (const old of readdirSync(folder).map((entry) => join(folder, entry))) {
    const usedAt = lstatSync(old, { throwIfNoEntry: false })?.mtimeMs;
    if (old.endsWith(".tar") && Date.now() - usedAt > 3600_000) await rm(old, { force: true });
  }
  const partial = join(folder, randomUUID());
  await writeFile(partial, tarOf(archiveFiles(name, image)));
  for (const path of [folder, partial]) chmodSync(path, 0o755);
  await rename(partial, file);
  return file;
}
