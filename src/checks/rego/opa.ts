// The opa program as a server of our own. Its API has no authentication and its store holds Secrets, so it listens
// only on a socket in a folder that no other user can enter.

import { Agent, request } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Json, parseJson, stringifyJson } from "../../data/json.ts";
import { type Child, describeFailure, start } from "../../process/child.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { replyTo } from "../../util/http.ts";
import { Backoff, formatDuration, sleep, TimeoutError, withTimeout } from "../../util/time.ts";

const startMs = 60_000;
const maxSocketPath = 103;
const memoryCheckMs = 500;
const maxGibibytes = 2;

/** It ended, so nothing more can be judged. */
export class OpaExitError extends UserError {
  constructor(
    message: string,
    readonly output = "",
  ) {
    super(message);
  }
}

export class Opa {
  readonly #agent = new Agent({ keepAlive: true });
  #ended: OpaExitError | undefined;

  private constructor(
    private readonly child: Child,
    private readonly socketPath: string,
  ) {
    void child.exited.then((exit) => {
      const output = child.output.toString();
      this.#ended ??= new OpaExitError(describeFailure("opa", { ...exit, output }), output);
    });
  }

  /** `directory` is private, and `bundle` holds the modules. If they do not compile, this rejects with `OpaExitError`. */
  static async start(program: string, directory: string, bundle: string, signal?: AbortSignal): Promise<Opa> {
    const socketPath = join(directory, "s");
    if (Buffer.byteLength(socketPath) > maxSocketPath) {
      throw new UserError(`${socketPath} is too long a path for opa's socket; set TMPDIR to a shorter folder`);
    }
    const listening = ["--server", "--addr", `unix://${socketPath}`, "--unix-socket-perm", "600"];
    // As a URL, since opa takes a colon in a path for a separator.
    const rest = ["--skip-version-check", "--log-level", "error", "--bundle", pathToFileURL(bundle).href];
    const opa = new Opa(await start(program, ["run", ...listening, ...rest]), socketPath);
    try {
      await withTimeout(startMs, signal, (bounded) => opa.#untilReady(bounded));
      return opa;
    } catch (error) {
      await opa.stop();
      throw error instanceof TimeoutError ? new UserError(`opa did not start in ${formatDuration(startMs)}`) : error;
    }
  }

  /** Aborting also makes opa give up the evaluation. */
  async send(method: string, path: string, body: Json | undefined, signal?: AbortSignal) {
    const memoryCheck = setInterval(() => void this.#limitMemory(), memoryCheckMs);
    try {
      const reply = await this.#exchange(method, path, body, signal);
      return { status: reply.status, value: reply.text === "" ? null : parseJson(reply.text) };
    } catch (error) {
      signal?.throwIfAborted();
      // The socket closes a moment before we hear of the exit.
      await Promise.race([this.child.exited, sleep(memoryCheckMs, signal)]);
      throw this.#ended ?? new UserError(`cannot talk to opa: ${messageOf(error)}`);
    } finally {
      clearInterval(memoryCheck);
    }
  }

  async stop(): Promise<void> {
    this.#agent.destroy();
    await this.child.stop();
  }

  async #untilReady(signal: AbortSignal): Promise<void> {
    const backoff = new Backoff(5, 20);
    for (;;) {
      const reply = await this.#exchange("GET", "/health", undefined, signal).catch(() => undefined);
      if (this.#ended) throw this.#ended;
      if (reply?.status === 200) return;
      await sleep(backoff.next(), signal);
    }
  }

  async #exchange(method: string, path: string, body?: Json, signal?: AbortSignal) {
    const sent = request({ socketPath: this.socketPath, agent: this.#agent, method, path, signal });
    return replyTo(sent, body === undefined ? undefined : stringifyJson(body));
  }

  /** A rule that runs away can fill the machine's memory well before its timeout. */
  async #limitMemory(): Promise<void> {
    const metrics = await this.#exchange("GET", "/metrics").catch(() => undefined);
    const bytes = Number(/^go_memstats_heap_inuse_bytes (\S+)/m.exec(metrics?.text ?? "")?.[1]);
    if (!(bytes > maxGibibytes * 2 ** 30)) return;
    this.#ended ??= new OpaExitError(`opa was stopped, since it took more than the limit of ${maxGibibytes} GiB`);
    await this.stop();
  }
}
