// What git knows of a checkout. Paths start from its root.

import { describeFailure, runForStdout } from "../process/child.ts";
import { UserError } from "../util/errors.ts";
import { stateDirectory } from "../util/state.ts";
import { count } from "../util/words.ts";
import type { ChangedFile, Commit } from "./model.ts";

const deepen = "fetch the whole history with `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`";
// A renamed file is a change to both of its paths, and no setting of the user's may run a program or cut paths.
const diffOptions = ["--no-renames", "--no-ext-diff", "--no-textconv", "--no-relative", "-z"];

const isOurs = (path: string) => path.split("/").includes(stateDirectory);
const fields = (output: string) => output.split("\0").filter((field) => field !== "");

const env = { GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", LC_ALL: "C" };
const git = (cwd: string, args: string[], signal?: AbortSignal) => runForStdout("git", args, { cwd, signal, env });

/** The lines that a change replaces, and those that it puts there. With a count of 0, `line` is the one before. */
export type Hunk = Record<"before" | "after", { line: number; count: number }>;

export class Repository {
  private constructor(
    readonly root: string,
    readonly isShallow: boolean,
    private readonly signal?: AbortSignal,
  ) {}

  /** The checkout around a folder or, where there is none, why not. */
  static async around(folder: string, signal?: AbortSignal): Promise<Repository | string> {
    try {
      const found = await git(folder, ["rev-parse", "--is-shallow-repository", "--show-toplevel"], signal);
      const [, shallow, root] = /^(true|false)\n(.+)\n$/s.exec(found.stdout) ?? [];
      if (found.code === 0 && root) return new Repository(root, shallow === "true", signal);
      return /not a git repository/.test(found.output) ? "this is not a git checkout" : describeFailure("git", found);
    } catch (error) {
      if (error instanceof UserError) return error.message;
      throw error;
    }
  }

  async #ask(...args: string[]): Promise<string> {
    const result = await git(this.root, args, this.signal);
    if (result.code !== 0) throw new UserError(describeFailure(`git ${args[0]}`, result));
    return result.stdout;
  }

  async #lookUp(...args: string[]): Promise<string | undefined> {
    const { code, stdout } = await git(this.root, args, this.signal);
    return code === 0 ? stdout.trim() : undefined;
  }

  find(ref: string): Promise<string | undefined> {
    return this.#lookUp("rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
  }

  async resolve(ref: string): Promise<string> {
    const commit = await this.find(ref);
    if (commit) return commit;
    const advice = this.isShallow
      ? `this is a shallow clone, so ${deepen}`
      : "check its spelling, or fetch it with `git fetch origin` (a remote's branch is named like origin/main)";
    throw new UserError(`git knows no commit ${JSON.stringify(ref)}; ${advice}`);
  }

  /** The merge base of HEAD and the ref. */
  async forkPoint(ref: string, head = "HEAD"): Promise<string> {
    const base = await this.#lookUp("merge-base", await this.resolve(ref), head);
    if (base) return base;
    const advice = this.isShallow ? ` in this shallow clone; ${deepen}` : "; name a ref that HEAD branched from";
    throw new UserError(`${head} and ${JSON.stringify(ref)} have no commit in common${advice}`);
  }

  /** The commit before the last `commits` of a ref, or the empty tree. */
  async before(commits: number, ref = "HEAD"): Promise<string> {
    const base = await this.find(`${ref}~${commits}`);
    if (base) return base;
    if (this.isShallow) {
      throw new UserError(`this shallow clone lacks the commit before the last ${count(commits, "commit")}; ${deepen}`);
    }
    const total = Number((await this.#lookUp("rev-list", "--count", "--first-parent", ref, "--")) ?? 0);
    if (total === commits) return this.emptyTree();
    throw new UserError(`there are not ${commits} commits to look at: this branch has ${total}`);
  }

  async emptyTree(): Promise<string> {
    return (await this.#ask("hash-object", "-t", "tree", "--stdin")).trim();
  }

  /** Between two commits or, given one, between it and the tracked files as they are now. */
  async diff(...commits: string[]): Promise<ChangedFile[]> {
    const entries = fields(await this.#ask("diff", "--numstat", ...diffOptions, ...commits, "--"));
    const files = entries.map((entry) => {
      const [additions, deletions, ...path] = entry.split("\t");
      return { path: path.join("\t"), additions: Number(additions) || 0, deletions: Number(deletions) || 0 };
    });
    return files.filter(({ path }) => !isOurs(path));
  }

  /** A file as it was at a commit, empty if it was not there, and where it differs now. */
  async edit(commit: string, path: string): Promise<{ before: string; hunks: Hunk[] }> {
    const [shown, patch] = await Promise.all([
      git(this.root, ["cat-file", "blob", `${commit}:${path}`], this.signal),
      this.#ask(
        "diff",
        "-U0",
        "--inter-hunk-context=0",
        "--no-color",
        ...diffOptions,
        commit,
        "--",
        `:(literal)${path}`,
      ),
    ]);
    const hunks = [...patch.matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm)].map(
      ([, from, had = 1, to, has = 1]) => ({
        before: { line: Number(from), count: Number(had) },
        after: { line: Number(to), count: Number(has) },
      }),
    );
    return { before: shown.code === 0 ? shown.stdout : "", hunks };
  }

  async untracked(): Promise<string[]> {
    return fields(await this.#ask("ls-files", "-z", "--others", "--exclude-standard")).filter((path) => !isOurs(path));
  }

  /** Every file that exists and is not ignored, with its blob id if it is unmodified. */
  async files(): Promise<Map<string, string | undefined>> {
    const listing = ["ls-files", "-z", "-t", "--stage", "--modified", "--deleted", "--others", "--exclude-standard"];
    const files = new Map<string, string | undefined>();
    const removed: string[] = [];
    for (const entry of fields(await this.#ask(...listing))) {
      const tag = entry[0];
      const path = entry.slice(tag === "?" ? 2 : entry.indexOf("\t") + 1);
      if (tag === "R") removed.push(path);
      else if (!isOurs(path)) files.set(path, tag === "H" ? entry.split(" ")[2] : undefined);
    }
    for (const path of removed) files.delete(path);
    return files;
  }

  async timeOf(commit: string): Promise<number> {
    return 1000 * Number(await this.#ask("log", "-1", "--no-show-signature", "--format=%ct", commit, "--"));
  }

  /** The latest non-merge commits, oldest first, without line counts, which are slow to get. */
  async log(max: number): Promise<Commit[]> {
    const options = ["--no-merges", "--no-show-signature", "--format=%x01%H %ct %P", "--name-only", ...diffOptions];
    const output = (await this.#lookUp("log", `-${max}`, ...options, "HEAD", "--")) ?? "";
    const commits = output.split("\x01").flatMap((entry) => {
      const [header = "", ...paths] = fields(entry.replace("\0\n", "\0"));
      const [id, seconds, parent] = header.split(" ");
      // The oldest commit of a shallow clone seems to add every file.
      if (!id || (!parent && this.isShallow)) return [];
      return { id, time: 1000 * Number(seconds), files: paths.map((path) => ({ path })) };
    });
    return commits.reverse();
  }
}
