// A network namespace for controllers: the real node's, or a new one with only a loopback interface.

import { type ChildProcess, spawn } from "node:child_process";
import type { Server, Socket } from "node:net";
import { join, resolve } from "node:path";
import type { NodeHandle } from "../../local/node/handle.ts";
import { nodeFiles } from "../../local/node/layout.ts";
import { loopback } from "../../local/ports.ts";
import { describeExit, describeFailure, run } from "../../process/child.ts";
import { findOnPath } from "../../process/path.ts";
import { UserError } from "../../util/errors.ts";
import { shellJoin } from "../../util/shell.ts";
import { unlessAborted } from "../../util/time.ts";
import { keeperCommand, type SocketReply, type SocketRequest } from "./keeper.ts";

function find(program: string, from: string): string {
  const found = findOnPath(program, `${process.env.PATH}:/usr/sbin:/sbin`);
  if (!found) throw new UserError(`${program}, of the package ${from}, is not installed`);
  return found;
}

function creating(): [string, string[]] {
  const setUp = ["/bin/sh", "-c", '"$0" link set lo up && exec "$@"', find("ip", "iproute2")];
  return [find("unshare", "util-linux"), ["--map-current-user", "--keep-caps", "--net", ...setUp]];
}

/** In a mount namespace of their own, the controllers' names are resolved by the cluster's DNS server. */
function joining(node: NodeHandle): [string, string[]] {
  const files = [nodeFiles.resolver, nodeFiles.nameServices];
  const binds = files.map((file) =>
    shellJoin(["mount", "--no-mtab", "--bind", join(node.folder, file), `/etc/${file}`]),
  );
  const script = `${binds.join(" && ")} && exec "$@"`;
  return node.inNetwork(find("unshare", "util-linux"), [
    "--mount",
    "--propagation=slave",
    "/bin/sh",
    "-c",
    script,
    "sh",
  ]);
}

export class NetworkNamespace {
  /** Resolves when the program that keeps it has ended, with how. */
  readonly ended: Promise<string>;
  readonly #nsenter = find("nsenter", "util-linux");
  readonly #keeper: ChildProcess;
  readonly #waiting = new Map<number, (error?: string, handle?: unknown) => void>();
  #lastId = 0;

  /** Rejects with a UserError that says why this system has none to give. */
  static async create(signal: AbortSignal, node?: NodeHandle): Promise<NetworkNamespace> {
    if (process.platform !== "linux") throw new UserError("only Linux has network namespaces");
    const namespace = new NetworkNamespace(node);
    try {
      await unlessAborted(namespace.#reply(0), signal);
      const entered = await run(...namespace.command("/bin/sh", ["-c", ":"]), { signal });
      if (entered.code !== 0) throw new UserError(describeFailure("nsenter", entered));
      return namespace;
    } catch (error) {
      await namespace.close();
      throw error;
    }
  }

  private constructor(private readonly node?: NodeHandle) {
    const [program, args] = node ? joining(node) : creating();
    // In a session of its own, it outlasts a Ctrl-C, as the controllers do for the cleanup.
    this.#keeper = spawn(program, [...args, ...keeperCommand], {
      cwd: "/",
      // NODE_OPTIONS is not meant for it.
      env: { ...process.env, NODE_OPTIONS: undefined },
      detached: true,
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    let output = "";
    this.#keeper.stderr?.setEncoding("utf8").on("data", (text) => (output ||= text.trim().split("\n")[0]));
    this.#keeper.on("message", ({ id, error }: SocketReply, handle) => this.#waiting.get(id)?.(error, handle));
    this.ended = new Promise((resolve) => {
      this.#keeper.on("error", (error) => resolve(error.message));
      this.#keeper.once("close", (code, signal) => resolve(output || `its process ${describeExit({ code, signal })}`));
    });
    void this.ended.then((how) => {
      for (const settle of this.#waiting.values()) settle(how);
    });
  }

  /** What to start so that the program runs in the namespace. It keeps its process id, and its user. */
  command(program: string, args: string[], cwd = "."): [string, string[]] {
    const enter = [`--target=${this.#keeper.pid}`, "--user", "--net", "--preserve-credentials"];
    if (!this.node) return [this.#nsenter, [...enter, "--", program, ...args]];
    // The user is root in the namespace that owns the node's, and entering a mount namespace leaves the folder.
    const asUser = [`--map-user=${process.geteuid?.()}`, `--map-group=${process.getegid?.()}`, `--wd=${resolve(cwd)}`];
    return [
      this.#nsenter,
      [...enter, "--mount", "--", find("unshare", "util-linux"), ...asUser, "--", program, ...args],
    ];
  }

  listen(port: number): Promise<Server> {
    return this.#ask({ action: "listen", host: loopback, port });
  }

  connect(port: number, host = loopback): Promise<Socket> {
    return this.#ask({ action: "connect", host, port });
  }

  async close(): Promise<void> {
    this.#keeper.kill("SIGKILL");
    await this.ended;
  }

  #ask<T>(request: Omit<SocketRequest, "id">): Promise<T> {
    const id = ++this.#lastId;
    const reply = this.#reply<T>(id);
    this.#keeper.send({ id, ...request }, (error) => error && this.#waiting.get(id)?.(error.message));
    return reply;
  }

  #reply<T>(id: number): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, (error, handle) => {
        this.#waiting.delete(id);
        if (error === undefined) resolve(handle as T);
        else reject(new UserError(error));
      });
    });
  }
}
