// Makes sure that the run's processes and private files end with it. On a normal exit we clear them
// ourselves. For SIGKILL, a small shell in its own session waits for our end of a pipe to close, and does it.

import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { orFail } from "../util/errors.ts";
import { shellJoin } from "../util/shell.ts";
import { killTrees, reaperMark } from "./tree.ts";

/** An environment variable that every descendant inherits, and by which one that left its group is found. */
export const runMark = `SEATRIAL_RUN_${randomBytes(6).toString("hex").toUpperCase()}`;

// The middle part is killTrees again, in shell.
const reaperScript = `
trap '' INT TERM HUP
directory=$1 mark=$2 groups=' ' doomed=' ' known=
while read -r change group; do
  if [ "$change" = + ]; then groups="$groups$group "
  else groups="\${groups%% $group *} \${groups#* $group }"; fi
done

has() { case $1 in *"$2"*) ;; *) return 1 ;; esac; }
while [ "$known" != "$doomed" ]; do
  known=$doomed
  marked=$(grep -lz "^$mark=" /proc/[0-9]*/environ)
  for process in /proc/[0-9]*; do
    pid=\${process#/proc/}
    read -r stat < "$process/stat" && ! has "$doomed" " $pid " || continue
    set -- \${stat##*) }
    has "$marked" "$process/" || has "$doomed" " $2 " || has "$groups" " $3 " || continue
    grep -qz "^${reaperMark}=" "$process/environ" && continue
    kill -s STOP "$pid" && doomed="$doomed$pid "
  done
done
for group in $groups; do kill -s KILL -- "-$group"; done
for pid in $doomed; do kill -s KILL "$pid"; done

for undo in "$directory"/undo-*; do [ -f "$undo" ] && sh "$undo"; done
rm -rf "$directory" || { sleep 1; chmod -R u+rwx "$directory"; rm -rf "$directory"; }
`;

class Reaper {
  readonly directory: string;
  readonly groups = new Set<number>();
  readonly undoFiles = new Set<string>();
  readonly #shell: ChildProcess;

  constructor() {
    const make = () => mkdtempSync(join(resolve(tmpdir()), "seatrial-"));
    this.directory = orFail(`cannot make a temporary folder in ${tmpdir()}`, make);
    this.#shell = spawn("/bin/sh", ["-c", reaperScript, "reaper", this.directory, runMark], {
      cwd: "/",
      env: { ...process.env, PATH: `${process.env.PATH}:/usr/bin:/bin`, [reaperMark]: "1" },
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    // If the shell cannot start, we still clean up on every exit but SIGKILL.
    this.#shell.on("error", () => {}).unref();
    (this.#shell.stdin as Socket).on("error", () => {}).unref();
    process.once("exit", this.#clear);
  }

  tell(change: "+" | "-", group: number): void {
    this.#shell.stdin?.write(`${change} ${group}\n`);
  }

  close(): void {
    process.off("exit", this.#clear);
    this.#clear();
    this.#shell.stdin?.end();
  }

  readonly #clear = (): void => {
    killTrees([...this.groups], `${runMark}=`);
    // Undo commands may be slow, so they are left to the shell and we exit at once.
    if (this.undoFiles.size > 0) return;
    try {
      rmSync(this.directory, { recursive: true, force: true, maxRetries: 3 });
      this.#shell.kill("SIGKILL");
    } catch {
      // The shell tries again when we are gone.
    }
  };
}

let current: Reaper | undefined;

export function reaper(): Reaper {
  current ??= new Reaper();
  return current;
}

let holders = 0;
let isHoldersOwn = false;

/** For the length of a run. A reaper that only runs needed is closed when the last of them ends. */
export function holdReaper(): () => void {
  if (holders++ === 0) isHoldersOwn = current === undefined;
  return () => {
    if (--holders > 0 || !isHoldersOwn || !current || current.groups.size + current.undoFiles.size > 0) return;
    current.close();
    current = undefined;
  };
}

/** Kills the process group when the run ends. Returns the function that calls this off. */
export function killGroupOnExit(group: number): () => void {
  const { groups } = reaper();
  groups.add(group);
  reaper().tell("+", group);
  return () => {
    if (groups.delete(group)) reaper().tell("-", group);
  };
}

/** A new folder that only this user can enter, and that is removed when the run ends. */
export function privateDirectory(name: string): string {
  return mkdtempSync(join(reaper().directory, `${name}-`));
}

/** Runs a cleanup command if the run ends before the returned function is called. */
export function undoIfAbandoned(command: string[]): () => void {
  const { directory, undoFiles } = reaper();
  const file = join(directory, `undo-${randomBytes(4).toString("hex")}`);
  writeFileSync(file, `${shellJoin(command)}\n`);
  undoFiles.add(file);
  return () => {
    undoFiles.delete(file);
    rmSync(file, { force: true });
  };
}
