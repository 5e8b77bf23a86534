// The change under test, as the user names it.
import { isAbsolute, posix, relative } from "node:path";
import { UserError } from "../data/errors.ts";
import { readStandardInput, readText } from "../data/text.ts";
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

/** From the root if it is inside it, and otherwise as it is. */
export function pathFrom(root: string, path: string): string {
  const inner = isAbsolute(path) ? cleanPath(relative(root, path)) || "." : undefined;
  return inner === undefined || /^\.\.(\/|$)/.test(inner) ? cleanPath(path) : inner;
}

/** All but a list of files also count what is not committed yet. `repository` may be the reason that there is none. */
export async function readChange(flags: ChangeFlags, repository: Repository | string): Promise<ChangedFile[]> {
  const root = typeof repository === "string" ? process.cwd() : repository.root;
  if (flags.changed !== undefined) return readChangedFiles(flags.changed, root);
  if (typeof repository === "string") {
    throw new UserError(`cannot tell what changed: ${repository}; list the changed files with --changed FILE`);
  }
  const base = async () => {
    if (flags.since !== undefined) return repository.forkPoint(flags.since);
    if (flags.numCommits !== undefined) return repository.before(flags.numCommits);
    return (await repository.find("HEAD")) ?? repository.emptyTree();
  };
  const [tracked, untracked] = await Promise.all([base().then((id) => repository.diff(id)), repository.untracked()]);
  return [...tracked, ...untracked.map((path) => ({ path }))];
}

/** One path a line, as `git diff --name-only` prints them. */
export function readChangedFiles(file: string, root: string): ChangedFile[] {
  const paths = (file === "-" ? standardInput() : readText(file))
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map((line) => pathFrom(root, unquoted(line)));
  return [...new Set(paths)].map((path) => ({ path }));
}

let input: string | undefined;

/** Kept, since a run reads its change both to select and to remember itself. */
function standardInput(): string {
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
