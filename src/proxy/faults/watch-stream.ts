// One open watch, whose events can be held back. They are never reordered, and never dropped but with a 410.
import type { Readable } from "node:stream";
import { getKey, getString, type Json } from "../../data/json.ts";
import { parseOrNull } from "../../kube/errors.ts";
import { withResolvers } from "../../util/time.ts";
import { injectedMark } from "../traffic.ts";

// Beyond this we stop reading, and the server keeps the rest or ends the watch, as it does for any slow client.
export const maxHeldBytes = 8 * 2 ** 20;
const newline = 10;

export const expiredStatus = {
  ...{ kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure" },
  ...{ message: `too old resource version: ${injectedMark}`, reason: "Expired", code: 410 },
};

export interface Gate {
  isHeld(): boolean;
  /** Hears of each change that is held. `object` is missing if the watch is not in JSON. */
  onHeld(object?: Json): void;
}

export class WatchStream {
  /** Whether the server, or a fault, has ended it. */
  isEnded = false;
  #queue: Buffer[] = [];
  #bytes = 0;
  #unparsed: Buffer[] = [];
  #isMidEvent = false;
  #isExpired = false;
  #error: unknown;
  #change = withResolvers();

  constructor(
    private readonly body: Readable,
    private readonly isJson: boolean,
    private readonly gate: Gate,
  ) {}

  get heldBytes(): number {
    return this.#bytes;
  }

  /** Call it when the gate opens. */
  readonly wake = (): void => this.#change.resolve();

  /** Drops what is held, and tells the client that it must list again. */
  expire(): void {
    this.#isExpired = this.isEnded = true;
    this.wake();
  }

  async *chunks(signal: AbortSignal): AsyncGenerator<Buffer> {
    const end = (error?: unknown) => {
      [this.isEnded, this.#error] = [this.isEnded || !signal.aborted, error];
      this.wake();
    };
    if (this.body.errored) end(this.body.errored);
    this.body.on("data", this.#onData).on("end", end).on("error", end);
    signal.addEventListener("abort", this.wake);
    try {
      for (;;) {
        signal.throwIfAborted();
        const isStopped = this.#isExpired || this.gate.isHeld();
        const next = !isStopped || this.#isMidEvent ? this.#take(isStopped) : undefined;
        if (next) yield next;
        else if (this.#isExpired && (!this.#isMidEvent || this.body.destroyed)) break;
        else if (this.isEnded && !isStopped) {
          if (this.#error) throw this.#error;
          return;
        } else {
          this.#change = withResolvers();
          await this.#change.promise;
        }
      }
      if (this.isJson) yield Buffer.from(`${JSON.stringify({ type: "ERROR", object: expiredStatus })}\n`);
    } finally {
      signal.removeEventListener("abort", this.wake);
      this.body.off("data", this.#onData).destroy();
      [this.#queue, this.#bytes] = [[], 0];
    }
  }

  readonly #onData = (chunk: Buffer): void => {
    this.#queue.push(chunk);
    this.#bytes += chunk.length;
    if (this.#bytes >= maxHeldBytes) this.body.pause();
    if (this.gate.isHeld()) this.#announce(chunk);
    else this.#unparsed = [];
    this.wake();
  };

  /** With `toEventsEnd`, no more than the rest of the event that the client has a part of. */
  #take(toEventsEnd: boolean): Buffer | undefined {
    const chunk = this.#queue.shift();
    if (!chunk) return undefined;
    const length = (toEventsEnd && chunk.indexOf(newline) + 1) || chunk.length;
    if (length < chunk.length) this.#queue.unshift(chunk.subarray(length));
    this.#bytes -= length;
    if (this.#bytes < maxHeldBytes) this.body.resume();
    this.#isMidEvent = this.isJson && chunk[length - 1] !== newline;
    return chunk.subarray(0, length);
  }

  #announce(chunk: Buffer): void {
    if (!this.isJson) return void this.gate.onHeld();
    const end = chunk.lastIndexOf(newline) + 1;
    if (end === 0) return void this.#unparsed.push(chunk);
    const lines = Buffer.concat([...this.#unparsed, chunk.subarray(0, end)]).toString();
    this.#unparsed = [chunk.subarray(end)];
    for (const event of lines.split("\n").map(parseOrNull)) {
      if (/^(ADDED|MODIFIED|DELETED)$/.test(getString(event, "type") ?? "")) this.gate.onHeld(getKey(event, "object"));
    }
  }
}
