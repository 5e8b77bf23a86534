// A running node, as any process of the user can find and enter it.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeFailure, runForStdout } from "../../process/child.ts";
import { isAlive, type ProcessIdentity } from "../../process/identity.ts";
import { findOnPath } from "../../process/path.ts";
import { attempt, UserError } from "../../util/errors.ts";
import { nodeEnvironment, nodeFiles } from "./layout.ts";

export interface NodeRecord {
  /** A process in the outer user namespace. */
  owner: ProcessIdentity;
  /** The first process of the node. */
  init: ProcessIdentity;
  /** The API server's, the same on the host's loopback and in the node's network. */
  port: number;
  snapshotter: string;
  /** Why pods cannot reach what is outside the cluster. Missing if they can. */
  noWayOut?: string;
}

const commandMs = 10 * 60_000;

export class NodeHandle {
  readonly #nsenter = findOnPath("nsenter", nodeEnvironment.PATH) ?? "nsenter";

  constructor(
    /** The cluster's. */
    readonly folder: string,
    readonly record: NodeRecord,
  ) {}

  /** Nothing unless the folder is that of a running node of this user. */
  static find(folder: string): NodeHandle | undefined {
    const file = join(folder, nodeFiles.record);
    if (attempt(() => statSync(file).uid) !== process.geteuid?.()) return undefined;
    const record: NodeRecord = JSON.parse(readFileSync(file, "utf8"));
    return isAlive(record.owner) && isAlive(record.init) ? new NodeHandle(folder, record) : undefined;
  }

  save(): void {
    writeFileSync(join(this.folder, nodeFiles.record), JSON.stringify(this.record), { mode: 0o600 });
  }

  /** A command that runs as the user, with the user's files, in the node's network. Pods cannot see its process. */
  inNetwork(program: string, args: string[]): [string, string[]] {
    const { owner, init } = this.record;
    const enter = [`--user=/proc/${owner.pid}/ns/user`, `--net=/proc/${init.pid}/ns/net`, "--preserve-credentials"];
    return [this.#nsenter, [...enter, "--", program, ...args]];
  }

  /** A command that runs as the node's root, with nothing of our environment. */
  inNode(program: string, args: string[]): [string, string[]] {
    const enter = [`--target=${this.record.init.pid}`, "--user", "--mount", "--pid", "--net", "--uts", "--ipc"];
    const umask = ["sh", "-c", 'umask 022; exec "$@"', "sh"];
    const variables = [`PATH=${nodeEnvironment.PATH}`, `CONTAINERD_SNAPSHOTTER=${this.record.snapshotter}`];
    return ["env", ["-i", ...variables, this.#nsenter, ...enter, "--", ...umask, program, ...args]];
  }

  /** Runs a command in the node, and gives its standard output. `stdinFile` is one of the user's. */
  async run(command: string[], options: { stdinFile?: string; signal?: AbortSignal } = {}): Promise<string> {
    const { stdinFile, signal } = options;
    const [program = "", ...args] = command;
    const entering = this.inNode(program, args);
    // Through a pipe, since the node could open an inherited file again by its name in /proc.
    const [file, argv] = stdinFile ? ["sh", ["-c", 'cat -- "$0" | "$@"', stdinFile, ...entering.flat()]] : entering;
    const result = await runForStdout(file, argv, { timeoutMs: commandMs, signal });
    if (result.code !== 0) throw new UserError(describeFailure(program, result));
    return result.stdout;
  }

  ctr(args: string[], stdinFile?: string, signal?: AbortSignal): Promise<string> {
    return this.run(["ctr", "--namespace", "k8s.io", ...args], { stdinFile, signal });
  }
}
