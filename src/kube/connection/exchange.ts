import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";
import { Readable } from "node:stream";
import { withResolvers } from "../../util/time.ts";
import { causeOf, isTlsRefusal, ReplayableError, TransportError } from "./transport-error.ts";

export interface Message {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body?: string | Buffer;
}

export interface Reply<Body> {
  status: number;
  headers: IncomingHttpHeaders;
  body: Body;
}

/** `refused`: the server did not act on the request. `stale`: a connection that had worked before was gone. */
export type Interruption = "refused" | "stale" | "unknown";

/** One request and its reply, over either protocol. The body ends only on `finish`; every other end is an error. */
export class Exchange {
  readonly #outcome = withResolvers<Reply<Readable>>();
  readonly reply = this.#outcome.promise;
  readonly #abort = () => this.fail(this.signal?.reason);
  #body?: Readable;
  isOver = false;
  /** Set by the protocol once it sends the request, to stop it on the server. */
  cancel?: () => void;

  constructor(
    private readonly server: string,
    readonly message: Message,
    private readonly signal: AbortSignal | undefined,
    private readonly onOver: (error?: unknown) => void,
  ) {
    signal?.addEventListener("abort", this.#abort);
  }

  respond(status: number, headers: IncomingHttpHeaders, source: Readable): void {
    if (this.isOver) return;
    const body = new Readable({
      read: () => source.resume(),
      destroy: (error, done) => {
        if (this.#end()) this.cancel?.();
        done(error);
      },
    });
    // An error may come before the caller listens. It stays in `body.errored`.
    this.#body = body.on("error", () => {});
    source.on("data", (chunk) => body.push(chunk) || source.pause());
    this.#outcome.resolve({ status, headers, body });
  }

  finish(): void {
    if (this.#end()) this.#body?.push(null);
  }

  fail(error: unknown): void {
    if (!this.#end(error)) return;
    this.cancel?.();
    if (this.#body) this.#body.destroy(error as Error);
    else this.#outcome.reject(error);
  }

  /** The connection or the stream broke. */
  interrupt(cause: unknown, kind: Interruption): void {
    const answered = this.#body !== undefined;
    const what = answered ? `the reply from ${this.server} was cut short` : `no reply from ${this.server}`;
    const replayable = !answered && (kind === "refused" || (kind === "stale" && this.message.method === "GET"));
    const details = { sent: answered || kind !== "refused", permanent: isTlsRefusal(cause) };
    this.fail(new (replayable ? ReplayableError : TransportError)(`${what}: ${causeOf(cause)}`, details));
  }

  #end(error?: unknown): boolean {
    if (this.isOver) return false;
    this.isOver = true;
    this.signal?.removeEventListener("abort", this.#abort);
    this.onOver(error);
    return true;
  }
}
