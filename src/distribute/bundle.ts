// A suite's files as one archive, in which they lie to each other and to the working directory as they do here.

import {
  chmodSync,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { create, extract } from "tar";
import { privateDirectory } from "../process/reaper.ts";
import type { TestOrder } from "../runner/selection/test-order.ts";
import { attempt, orFail, UserError, type Warn } from "../util/errors.ts";
import { pathAndParents } from "../util/paths.ts";
import { stateDirectory } from "../util/state.ts";
import { listSome } from "../util/words.ts";

export interface BundleOptions {
  /** Files and folders. */
  paths: string[];
  /** Files that must stay here even if they lie in one of those folders. */
  withheld: string[];
  note?: BundleInfo;
  maxBytes: number;
  warn: Warn;
}

/** What a pod is told beside the files. */
interface BundleInfo {
  order?: TestOrder;
  config?: string;
}

export interface Unpacked extends BundleInfo {
  /** What stands for the working directory. */
  directory: string;
}

const noteFile = "bundle.json";
const filesFolder = "files";
const neverPacked = new Set([".git", stateDirectory]);
const maxUnpackedBytes = 128 * 2 ** 20;
const maxEntries = 50_000;

const formatSize = (bytes: number) =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${Number((bytes / 2 ** 20).toFixed(1))} MiB`;

/** Equal files give equal bytes. */
export function packBundle(options: BundleOptions): Buffer {
  const entries = findEntries(options);
  const root = [...entries.keys()].map(dirname).reduce(commonFolder, process.cwd());
  const stage = privateDirectory("bundle");
  const inner = (path: string) => join(filesFolder, relative(root, path));
  const directory = inner(process.cwd());
  writeFileSync(
    join(stage, noteFile),
    JSON.stringify({ directory, lineup: options.note?.order, config: options.note?.config }),
  );
  const paths = [...entries.keys()].sort();
  // Links come last, so that nothing is ever written through one.
  const isLink = (path: string) => Number(entries.get(path)?.isSymbolicLink());
  for (const path of paths.sort((a, b) => isLink(a) - isLink(b))) copyEntry(path, join(stage, inner(path)));
  const file = join(stage, "bundle.tgz");
  const packing = { file, cwd: stage, sync: true, portable: true, noMtime: true, noDirRecurse: true } as const;
  create({ ...packing, gzip: { level: 9 } }, [noteFile, ...paths.map(inner)]);
  const bytes = readFileSync(file);
  if (bytes.length <= options.maxBytes) return bytes;
  throw tooBig(`it packs to ${formatSize(bytes.length)}, and ${formatSize(options.maxBytes)} can be sent`, entries);
}

export function unpackBundle(bytes: Buffer, folder: string): Unpacked {
  return orFail("cannot unpack the suite", () => {
    const file = join(folder, "bundle.tgz");
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, bytes);
    // The archive is the submitter's own, and its links may lead upwards.
    extract({ file, cwd: folder, sync: true, strict: true, preserveOwner: false, preservePaths: true });
    const { lineup: order, ...note } = JSON.parse(readFileSync(join(folder, noteFile), "utf8"));
    const directory = join(folder, note.directory);
    mkdirSync(directory, { recursive: true });
    return { ...note, order, directory };
  });
}

function findEntries({ paths, withheld, warn }: BundleOptions): Map<string, Stats> {
  const entries = new Map<string, Stats>();
  const kept = withheld.flatMap((path) => attempt(() => statSync(path)) ?? []);
  let bytes = 0;
  const visit = (path: string, isNamed: boolean): void => {
    if (entries.has(path)) return;
    const stats = reading(path, () => lstatSync(path));
    if (kept.some(({ dev, ino }) => dev === stats.dev && ino === stats.ino)) {
      warn("this kubeconfig is not sent: the pods use their service account", { file: relative(".", path) });
      return;
    }
    if (!stats.isFile() && !stats.isDirectory() && !stats.isSymbolicLink()) return;
    entries.set(path, stats);
    bytes += stats.isFile() ? stats.size : 0;
    if (bytes > maxUnpackedBytes) throw tooBig(`it holds more than ${formatSize(maxUnpackedBytes)}`, entries);
    if (entries.size > maxEntries) throw tooBig(`it holds more than ${maxEntries} files`, entries);
    if (stats.isSymbolicLink()) {
      if (isNamed || attempt(() => statSync(path))) visit(targetOf(path), false);
    } else if (stats.isDirectory()) {
      for (const name of reading(path, () => readdirSync(path)))
        if (!neverPacked.has(name)) visit(join(path, name), false);
    }
  };
  for (const path of paths) visit(resolve(path), true);
  // What was reached through a link lies where the link leads.
  for (const path of entries.keys()) {
    const link = pathAndParents(dirname(path)).find((folder) => entries.get(folder)?.isSymbolicLink());
    if (link) entries.delete(path);
  }
  return entries;
}

const targetOf = (link: string) => resolve(realpathSync(dirname(link)), readlinkSync(link));

function copyEntry(path: string, copy: string): void {
  const stats = lstatSync(path);
  mkdirSync(stats.isDirectory() ? copy : dirname(copy), { recursive: true });
  if (stats.isSymbolicLink()) symlinkSync(relative(dirname(path), targetOf(path)) || ".", copy);
  if (!stats.isFile()) return;
  reading(path, () => copyFileSync(path, copy));
  chmodSync(copy, stats.mode & 0o100 ? 0o755 : 0o644);
}

function reading<T>(path: string, read: () => T): T {
  return orFail("cannot send this to the cluster", read, { file: relative(".", path) || "." });
}

function commonFolder(folder: string, other: string): string {
  return relative(folder, other).split(sep)[0] === ".." ? commonFolder(dirname(folder), other) : folder;
}

function tooBig(how: string, entries: Map<string, Stats>): UserError {
  const largest = [...entries]
    .sort(([, a], [, b]) => b.size - a.size)
    .slice(0, 3)
    .map(([path, { size }]) => `${relative(".", path)} (${formatSize(size)})`);
  return new UserError(
    `the suite is too big: ${how}. Its largest files are ${listSome(largest)}.\n` +
      "Copy it into an image and pass --image with --suite-in-image DIR, or name it by a URL that the pods can reach.",
  );
}
