// Finds the files whose content has changed, by scanning. Events from the system could not say that there was no
// change, which a verdict needs, and they are lost on network and container mounts.

import { createHash } from "node:crypto";
import { closeSync, openSync, readdirSync, readFileSync, readSync, type Stats, statSync } from "node:fs";
import { basename, join, sep } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { compare } from "../../util/collections.ts";
import { attempt, UserError } from "../../util/errors.ts";
import { stateDirectory } from "../../util/state.ts";
import { askGit, type GitView } from "./git.ts";

export interface Roots {
  /** Followed whole. */
  named: string[];
  /** Followed without what git ignores. */
  projects: string[];
}

export interface Change {
  file: string;
  isNew: boolean;
  /** It was saved with the content that it had. */
  isSame: boolean;
}

interface Seen {
  stamp: string;
  hash: string;
  /** A second write within the clock's resolution would leave the stamp as it is. */
  isRecent: boolean;
}

const maxFiles = 200_000;
const maxHashedBytes = 8 * 2 ** 20;
const recentMs = 2000;
const empty = "empty";
const neverFollowed = new Set([stateDirectory, ".git", "node_modules", "__pycache__", ".idea", ".DS_Store"]);
const editorsOwn = /^\.#|^#.*#$|~$|\.sw[a-px]$|^4913$|___jb_\w+___$/;
const ignoredWithoutGit = /^(\..+|bin|testbin|dist|build|out|target|venv)$/;

export const isInside = (file: string, folder: string): boolean =>
  file === folder || file.startsWith(folder.endsWith(sep) ? folder : `${folder}${sep}`);

export class FileTree {
  #roots: Roots = { named: [], projects: [] };
  readonly #git = new Map<string, GitView | undefined>();
  readonly #excluded = new Set<string>();
  readonly #added = new Set<string>();
  #seen = new Map<string, Seen>();
  /** The content before the first change, and whether the file has held anything else since. */
  readonly #pending = new Map<string, { before?: string; hasDiffered: boolean }>();
  #turn: Promise<unknown> = Promise.resolve();

  /** Files that come into view or leave it are no changes. */
  follow(roots: Roots): Promise<void> {
    return this.#inTurn(async () => {
      this.#roots = roots;
      this.#git.clear();
      await this.#askGit();
      await this.#scan(true);
    });
  }

  /** Follows these files too, from now on. */
  add(files: string[]): void {
    for (const file of files) {
      this.#added.add(file);
      const stats = this.#seen.has(file) ? undefined : statOf(file);
      if (stats?.isFile()) this.#seen.set(file, look(file, stats));
    }
  }

  /** For what the run itself writes. */
  exclude(paths: string[]): void {
    for (const path of paths) this.#excluded.add(path);
  }

  isTracked(file: string): boolean {
    return [...this.#git.values()].some((view) => view?.tracked.has(file));
  }

  /** Each file with a hash of its content, by name. */
  hashes(): [file: string, hash: string][] {
    return [...this.#seen].map(([file, { hash }]): [string, string] => [file, hash]).sort(([a], [b]) => compare(a, b));
  }

  scan(): Promise<void> {
    return this.#inTurn(() => this.#scan(false));
  }

  /** What the scans have found, until it is forgotten. */
  changes(): Change[] {
    return [...this.#pending].flatMap(([file, { before, hasDiffered }]) => {
      const hash = this.#seen.get(file)?.hash;
      if (this.#excluded.has(file) || (before === undefined && hash === undefined)) return [];
      return { file, isNew: before === undefined, isSame: hash === before && !hasDiffered };
    });
  }

  forget(changes?: Change[]): void {
    if (!changes) this.#pending.clear();
    for (const { file } of changes ?? []) this.#pending.delete(file);
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#turn.then(work);
    this.#turn = done.catch(() => {});
    return done;
  }

  async #askGit(): Promise<void> {
    for (const root of this.#roots.projects) this.#git.set(root, await askGit(root));
  }

  async #scan(hasNewRoots: boolean): Promise<void> {
    const added = this.#added.size;
    let found = await this.#walk();
    const mayBeIgnored = ([file, stats]: [string, Stats]) =>
      !this.#seen.has(file) || (basename(file) === ".gitignore" && this.#seen.get(file)?.stamp !== stampOf(stats));
    if (!hasNewRoots && [...this.#git.values()].some(Boolean) && [...found].some(mayBeIgnored)) {
      await this.#askGit();
      found = await this.#walk();
    }
    let count = 0;
    for (const [file, stats] of found) {
      const old = this.#seen.get(file);
      if (old?.stamp === stampOf(stats) && !old.isRecent) continue;
      const current = look(file, stats);
      this.#seen.set(file, current);
      if (old ? old.stamp !== current.stamp || old.hash !== current.hash : !hasNewRoots) this.#note(file, old, current);
      if (++count % 50 === 0) await nextTurn();
    }
    const addedMeanwhile = new Set([...this.#added].slice(added));
    for (const [file, old] of this.#seen) {
      if (found.has(file) || addedMeanwhile.has(file)) continue;
      this.#seen.delete(file);
      if (!hasNewRoots) this.#note(file, old, undefined);
    }
  }

  /** A generator empties or removes a file before it writes the same again. Any other content may have been built. */
  #note(file: string, old: Seen | undefined, current: Seen | undefined): void {
    const pending = this.#pending.get(file) ?? { before: old?.hash, hasDiffered: false };
    pending.hasDiffered ||= current !== undefined && current.hash !== empty && current.hash !== pending.before;
    this.#pending.set(file, pending);
  }

  async #walk(): Promise<Map<string, Stats>> {
    const found = new Map<string, Stats>();
    let count = 0;
    const walk = async (root: string, isIgnored: (path: string, stats: Stats) => boolean) => {
      const folders = new Set<string>();
      const pending = [root];
      for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
        if (++count % 200 === 0) await nextTurn();
        if (count > maxFiles) {
          throw new UserError(`${root} has over ${maxFiles} files to follow; list fewer under a controller's sources`);
        }
        const stats = this.#excluded.has(path) ? undefined : statOf(path);
        if (!stats || (path !== root && isIgnored(path, stats))) continue;
        if (stats.isFile()) found.set(path, stats);
        // A link may lead back to a folder above it.
        if (!stats.isDirectory() || folders.has(`${stats.dev} ${stats.ino}`)) continue;
        folders.add(`${stats.dev} ${stats.ino}`);
        for (const name of namesIn(path))
          if (!neverFollowed.has(name) && !editorsOwn.test(name)) pending.push(join(path, name));
      }
    };
    for (const root of this.#roots.projects) {
      const view = this.#git.get(root);
      await walk(root, (path, stats) =>
        view ? view.ignored.has(path) : stats.isDirectory() && isUsualOutput(path, root),
      );
    }
    for (const root of [...this.#roots.named, ...this.#added]) await walk(root, () => false);
    return found;
  }
}

/** Deeper down, `build` or `target` may well be a package. */
function isUsualOutput(folder: string, project: string): boolean {
  return ignoredWithoutGit.test(basename(folder)) && join(project, basename(folder)) === folder;
}

// A file may go, or be closed to us, at any moment.
const statOf = (path: string) => attempt(() => statSync(path, { throwIfNoEntry: false }));
const namesIn = (folder: string) => attempt(() => readdirSync(folder)) ?? [];
const stampOf = ({ ino, size, mtimeMs, ctimeMs }: Stats) => `${ino} ${size} ${mtimeMs} ${ctimeMs}`;

function look(file: string, stats: Stats): Seen {
  const stamp = stampOf(stats);
  const bytes = stats.size <= maxHashedBytes ? attempt(() => readFileSync(file)) : undefined;
  const hash = bytes && (bytes.length === 0 ? empty : createHash("sha256").update(bytes).digest("base64"));
  return { stamp, hash: hash ?? stamp, isRecent: Math.abs(Date.now() - stats.ctimeMs) < recentMs };
}

/** As git tells: by a NUL near the start. */
export function isBinary(file: string): boolean {
  const head = Buffer.alloc(8000);
  const descriptor = attempt(() => openSync(file, "r"));
  if (descriptor === undefined) return false;
  const length = attempt(() => readSync(descriptor, head)) ?? 0;
  closeSync(descriptor);
  return head.subarray(0, length).includes(0);
}
