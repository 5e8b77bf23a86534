// The change under test, as the user names it.
import { existsSync } from "node:fs";
import { isAbsolute, posix, relative, resolve } from "node:path";
import { UserError } from "../util/errors.ts";
import { readStandardInput, readText } from "../util/text.ts";
import type { Repository } from "./git.ts";
import type { ChangedFile } from "./model.ts";

export interface ChangeFlags {
  since?: string;
  numCommits?: number;
  changed?: string;
}

export const namesChange = ({ since, numCommits, changed }: ChangeFlags): boolean =>
  (since ?? numCommits ?? changed) !== undefined;

export function cleanPath(path: string): string {
  return /\\|\/\/|(^|\/)\.\.?(\/|$)/.test(path) ? posix.normalize(path.replaceAll("\\", "/")) : path;
}

/** The path relative to the root if it is inside it, and otherwise unchanged. */
export function pathFrom(root: string, path: string): string {
  const inner = isAbsolute(path) ? cleanPath(relative(root, path)) || "." : undefined;
  return inner === undefined || /^\.\.(\/|$)/.test(inner) ? cleanPath(path) : inner;
}

/** Uncommitted changes count too, except with --changed. `repository` may be the reason that there is none. */
export async function readChange(flags: ChangeFlags, repository: Repository | string): Promise<ChangedFile[]> {
  const root = typeof repository === "string" ? process.cwd() : repository.root;
  if (flags.changed !== undefined) return readChangedFiles(flags.changed, root);
  if (typeof repository === "string") {
    throw new UserError(`cannot tell what changed: ${repository}; list the changed files with --changed FILE`);
  }
  const [tracked, untracked] = await Promise.all([
    startOf(flags, repository).then((id) => repository.diff(id)),
    repository.untracked(),
  ]);
  return [...tracked, ...untracked.map((path) => ({ path }))];
}

async function startOf(flags: ChangeFlags, repository: Repository): Promise<string> {
  if (flags.since !== undefined) return repository.forkPoint(flags.since);
  if (flags.numCommits !== undefined) return repository.before(flags.numCommits);
  return (await repository.find("HEAD")) ?? repository.emptyTree();
}

/** What the change starts from. A list of paths does not say. */
export async function baseOf(flags: ChangeFlags, repository: Repository | string) {
  if (flags.changed !== undefined || typeof repository === "string") return undefined;
  return { repository, commit: await startOf(flags, repository) };
}

/** One path a line, as `git diff --name-only` prints them, or `--name-status`. */
export function readChangedFiles(file: string, root: string): ChangedFile[] {
  const lines = (file === "-" ? readInputOnce() : readText(file)).split(/\r\n?|\n/);
  const paths = lines.flatMap((written, i) => {
    const line = written.trim();
    if (line === "" || line.startsWith("#")) return [];
    // git quotes a path that holds a tab.
    if (/^[ACDMRTUX]\d*\t/.test(line)) return line.split("\t").slice(1);
    if (!isOtherListing(line, root)) return line;
    const source = { file: file === "-" ? "standard input" : file, line: i + 1 };
    throw new UserError("this line holds more than a path; give one a line, as git diff --name-only does", source);
  });
  return [...new Set(paths.map((path) => pathFrom(root, unquoted(path))))].map((path) => ({ path }));
}

/** Whether the line is numstat, status, JSON or several paths. Read as one path, it would select no tests. */
function isOtherListing(line: string, root: string): boolean {
  if (/^(\["|\[$|[-\d]+\t|(\?\?|[ADMR]{1,2}) )/.test(line)) return !existsSync(resolve(root, line));
  const words = line.split(/[ ,]+/);
  const isThere = (path: string) => path !== "" && existsSync(resolve(root, path));
  return words.length > 1 && !isThere(line) && words.filter(isThere).length > 1;
}

let input: string | undefined;

/** Cached, because a run reads its change twice: to select tests, and to add itself to the history. */
function readInputOnce(): string {
  input ??= readStandardInput();
  return input;
}

/** git quotes an unusual path as C does, with an octal escape for each byte. */
function unquoted(line: string): string {
  if (!/^".*"$/.test(line)) return line;
  const letters: Record<string, string> = { t: "\t", n: "\n", r: "\r" };
  const bytes = Buffer.from(line.slice(1, -1))
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (letters[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}
