// Puts the user's images into containerd, and makes the mirror answer for their names, so that no pull replaces them.
import { mkdirSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { privateDirectory } from "../../../process/reaper.ts";
import { UserError } from "../../../util/errors.ts";
import { sleep } from "../../../util/time.ts";
import { saveEngineImage } from "../../engine-images.ts";
import { withLock } from "../../lock.ts";
import { decompressed, digestOfFile, fullName, namesIn } from "./archive.ts";
import { digestOf, loadedImages } from "./cache.ts";
import { parseReference } from "./reference.ts";

export interface ImageNode {
  /** The cluster's, as the mirror has it. */
  folder: string;
  /** Runs in the node, in the namespace k8s.io, and gives the standard output. */
  ctr(args: string[], stdinFile?: string, signal?: AbortSignal): Promise<string>;
}

export interface LoadOptions {
  signal?: AbortSignal;
  onProgress?(text: string): void;
}

type Ctr = (args: string[], stdinFile?: string) => Promise<string>;

const settleMs = 60_000;

async function rowsOf(ctr: Ctr, args: string[]): Promise<string[][]> {
  const [, ...lines] = (await ctr(args)).trim().split("\n");
  return lines.map((line) => line.trim().split(/\s+/));
}

async function listImages(ctr: Ctr) {
  const rows = await rowsOf(ctr, ["images", "list"]);
  const isKnownToKubelet = (row: string[]) => row.at(-1)?.includes("io.cri-containerd.image=managed");
  return new Map(rows.map((row) => [row[0] ?? "", { digest: row[2] ?? "", isKnownToKubelet: isKnownToKubelet(row) }]));
}

/** containerd tells the kubelet of an image a moment after it has it. */
async function settled(ctr: Ctr, names: string[], signal?: AbortSignal) {
  for (const deadline = performance.now() + settleMs; ; await sleep(50, signal)) {
    const images = await listImages(ctr);
    const late = names.find((name) => !images.get(name)?.isKnownToKubelet);
    if (!late) return images;
    if (performance.now() > deadline) throw new UserError(`containerd does not offer ${late} to the kubelet`);
  }
}

/** The names that pods may use. podman calls what it built as `team/operator` `localhost/team/operator`. */
function podNames(name: string): string[] {
  const short = name.replace(/^localhost\//, "");
  return [...new Set([name, short].filter((one) => one === name || parseReference(one)).map(fullName))];
}

/** The kubelet starts such containers again, from what their image's name now stands for. */
async function killContainers(ctr: Ctr, isStale: (image: string) => boolean): Promise<number> {
  const containers = await rowsOf(ctr, ["containers", "list", 'labels."io.cri-containerd.kind"==container']);
  const stale = new Set(containers.filter(([, image = ""]) => isStale(image)).map(([id]) => id));
  const running = async () =>
    (await rowsOf(ctr, ["tasks", "list"])).flatMap(([id = "", , status]) =>
      stale.has(id) && status !== "STOPPED" ? [id] : [],
    );
  const ids = stale.size > 0 ? await running() : [];
  for (const id of ids) {
    await ctr(["tasks", "kill", "--signal", "SIGKILL", id]).catch(async (error) => {
      if ((await running()).includes(id)) throw error;
    });
  }
  return ids.length;
}

async function importArchive(file: string, node: ImageNode, { signal, onProgress }: LoadOptions): Promise<void> {
  const ctr: Ctr = (args, stdinFile) => node.ctr(args, stdinFile, signal);
  const inArchive = await namesIn(file);
  if (inArchive.length === 0) throw new UserError("it gives its image no name; save the image by name, not by ID");
  const origins = new Map(inArchive.flatMap((origin) => podNames(origin).map((name) => [name, origin] as const)));
  for (const name of inArchive) if (origins.has(name)) origins.set(name, name);
  const names = [...origins.keys()];
  const loaded = loadedImages(node.folder);
  const [before, content] = await Promise.all([listImages(ctr), digestOfFile(file, signal)]);
  // Under this key, a name's digest when it was last loaded from these very bytes.
  const fromHere = (name: string) => `${name} ${content}`;
  const isCurrent = async (name: string) => {
    const digests = await Promise.all([name, fromHere(name)].map((key) => loaded.digest(key)));
    return digests.every((digest) => digest && digest === before.get(name)?.digest);
  };
  if ((await Promise.all(names.map(isCurrent))).every(Boolean)) return onProgress?.(`Unchanged: ${names.join(", ")}`);

  // From here on, a pod gets the new image or none.
  for (const name of names) for (const key of [name, fromHere(name)]) await loaded.putDigest(key, "");
  const present = names.filter((name) => before.has(name));
  if (present.length > 0) await ctr(["images", "remove", ...present]);
  await ctr(["images", "import", "-"], file);
  for (const [name, origin] of origins) if (name !== origin) await ctr(["images", "tag", "--force", origin, name]);

  const after = await settled(ctr, names, signal);
  for (const name of names) {
    const digest = after.get(name)?.digest ?? "";
    const manifest = await ctr(["content", "get", digest]);
    if (digestOf(manifest, digest) !== digest) throw new UserError(`the manifest of ${name} does not match ${digest}`);
    await loaded.putManifest(digest, manifest);
    await loaded.putDigest(name.replace(/(:[^:/@]+|@.*)$/, `@${digest}`), digest);
    await loaded.putDigest(name, digest);
  }
  onProgress?.(`Loaded ${names.join(", ")}`);

  // containerd knows a container's image by any one of its names.
  const changed = names.filter((name) => before.get(name)?.digest !== after.get(name)?.digest);
  const replaced = new Set(changed.flatMap((name) => before.get(name)?.digest ?? []));
  const count = await killContainers(
    ctr,
    (image) => changed.includes(image) || replaced.has(before.get(image)?.digest ?? ""),
  );
  if (count > 0) onProgress?.(`Restarting ${count} container${count > 1 ? "s" : ""} that ran the earlier image`);
  for (const name of names) await loaded.putDigest(fromHere(name), after.get(name)?.digest ?? "");
}

async function archiveOf(image: string, scratch: string, signal?: AbortSignal): Promise<string> {
  const looksLikeFile = /^[./~]|\.(tar|tgz|gz|bz2|xz|zst)$/.test(image);
  // A project often has a folder with its image's name.
  const isFile = statSync(image, { throwIfNoEntry: false })?.isFile();
  if (looksLikeFile || isFile) return decompressed(image, scratch, signal);
  await saveEngineImage(image, scratch, signal);
  return scratch;
}

/** Each of `images` is the path of a Docker or OCI archive, or the name of an image of a local Docker or podman. */
export async function loadImages(images: string[], node: ImageNode, options: LoadOptions = {}): Promise<void> {
  for (const image of images) {
    const scratch = privateDirectory("image");
    try {
      const file = await archiveOf(image, join(scratch, "image.tar"), options.signal);
      await withLock(lockFolder(node), options, () => importArchive(file, node, options));
    } catch (error) {
      if (!(error instanceof UserError) || /^cannot (load|find) the image/.test(error.message)) throw error;
      throw new UserError(`cannot load the image ${image}: ${error.message}`);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }
}

/** Not the cluster's own folder, whose lock the caller may hold. */
function lockFolder({ folder }: ImageNode): string {
  const path = join(folder, "loading-images");
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}
