// HTTP to one API server as one user. Its one retry loop repeats a request only where that cannot take effect twice.
// Whether to repeat a write that may have taken effect is for ../retry.ts and its callers to decide.
import { setMaxListeners } from "node:events";
import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { Backoff, sharedController, sleep, TimeoutError, unlessAborted, withTimeout } from "../../util/time.ts";
import { ApiError } from "../errors.ts";
import type { Access } from "./access.ts";
import type { Subscriber } from "./authenticator.ts";
import { Credentials, type Identity, isSameIdentity } from "./credentials.ts";
import type { Reply } from "./exchange.ts";
import { retryDelayMs, warningsOf } from "./reply-headers.ts";
import { createTransport, type Request, type TransportOptions } from "./transport.ts";
import { closedError, ReplayableError, TransportError } from "./transport-error.ts";

export { type Reply, type Request, TransportError };

export interface ConnectionOptions extends TransportOptions, Pick<Subscriber, "onCredential"> {
  /** Gets the server's warnings, and what a slow credential plugin prints for the user. */
  onWarning?(text: string): void;
  /** `replyBytes` is for `request`. A stream has no limit, as its reader sets the pace. */
  limits?: TransportOptions["limits"] & { replyBytes?: number };
}

const maxRetryAfters = 10;
const replayDelaysMs = [0, 10, 50, 200, 500];
// A server may stay unready for a reason that does not affect us, and some users may not read /readyz.
const maxUnreadyMs = 60_000;

export class Connection {
  readonly access: Access;
  readonly credentials: Credentials;
  readonly #options: ConnectionOptions;
  readonly #send: ReturnType<typeof createTransport>;
  readonly #closing = sharedController();
  #lastDate?: { header: string; at: number };
  /** There was a sign of an outage, and /readyz has not passed since. */
  #mayBeStarting = false;
  #readiness?: Promise<void>;

  constructor(access: Access, options: ConnectionOptions = {}) {
    const { signal } = this.#closing;
    this.access = access;
    this.#options = options;
    this.#send = createTransport(access, signal, options, () => {
      this.#mayBeStarting = true;
    });
    this.credentials = new Credentials(access, { ...options, signal });
  }

  /** Resolves with any status, once the whole body is here. */
  async request(request: Request): Promise<Reply<string>> {
    const { status, headers, body } = await this.stream(request);
    return { status, headers, body: await this.#readText(body) };
  }

  /** Resolves with any status. The body errors unless the server completed it; destroying it cancels the request. */
  stream(request: Request): Promise<Reply<Readable>> {
    return this.#sendWithRetries(request, true);
  }

  /** The headers and client certificate to use now. */
  identity(signal?: AbortSignal): Identity | Promise<Identity> {
    signal?.throwIfAborted();
    this.#closing.signal.throwIfAborted();
    return this.waitFor(this.credentials.current(), signal);
  }

  /** Waits for work that others share. Time spent signing in does not count against the signal's timeouts. */
  waitFor<T>(shared: T | Promise<T>, signal: AbortSignal | undefined): T | Promise<T> {
    if (!(shared instanceof Promise)) return shared;
    const bounded = unlessAborted(unlessAborted(shared, this.#closing.signal), signal);
    return this.credentials.authenticator.excludeRenewals(bounded, signal);
  }

  /** The time by the server's clock, up to a second behind it. Ours, until the server has answered. */
  serverTime(): number {
    const { header = "", at = 0 } = this.#lastDate ?? {};
    return Math.round(Date.parse(header) + performance.now() - at) || Date.now();
  }

  /** Fails every request and stream that is still open. */
  close(): void {
    this.#closing.abort(closedError(this.access.server));
  }

  async #sendWithRetries(request: Request, waitsForReadiness: boolean): Promise<Reply<Readable>> {
    const { method, signal, onWarning = this.#options.onWarning } = request;
    // Hundreds of requests may share a signal, which Node would report as a leak.
    if (signal) setMaxListeners(0, signal);
    let [replays, retryAfters, mayRenew, mayWait] = [0, 0, true, waitsForReadiness];
    let identity = await this.identity(signal);
    for (;;) {
      const mayHaveBeenStarting = this.#mayBeStarting;
      const reply = await this.#send(request, identity).catch((error) => {
        if (!(error instanceof ReplayableError) || replays === replayDelaysMs.length) throw error;
      });
      if (!reply) {
        await this.#sleep(replayDelaysMs[replays++] ?? 0, signal);
        continue;
      }
      replays = 0;
      const { status, headers } = reply;
      if (headers.date) this.#lastDate = { header: headers.date, at: performance.now() };
      this.#mayBeStarting ||= status >= 502;
      if (mayWait && (mayHaveBeenStarting || this.#mayBeStarting) && (await this.#mayBePremature(reply))) {
        mayWait = false;
        reply.body.destroy();
        if (this.#mayBeStarting) this.#readiness ??= this.#pollReadiness();
        await this.waitFor(this.#readiness, signal);
        continue;
      }
      const rejected = identity;
      try {
        for (const text of warningsOf(headers)) onWarning?.(text);
        if (status === 401 && mayRenew) {
          const replacement = this.credentials.replace(rejected);
          // A replacement that is ready at once came from an earlier renewal, and may have expired too.
          mayRenew = !(replacement instanceof Promise);
          identity = await this.waitFor(replacement, signal);
        }
      } catch (error) {
        reply.body.destroy();
        throw error;
      }
      if (isSameIdentity(identity, rejected)) {
        const delayMs = retryAfters++ < maxRetryAfters ? retryDelayMs(status, headers) : undefined;
        if (delayMs === undefined) return reply;
        // The write may have been carried out, and only the caller can find out whether it was.
        if (method !== "GET" && status >= 500) return this.#sleep(delayMs, signal).then(() => reply);
        reply.body.destroy();
        await this.#sleep(delayMs, signal);
        mayRenew = true;
        identity = await this.identity(signal);
      } else reply.body.destroy();
      mayWait = waitsForReadiness;
    }
  }

  /** A server that is starting has not loaded its roles and CRDs, so it forbids what is allowed and lacks kinds. */
  async #mayBePremature(reply: Reply<Readable>): Promise<boolean> {
    if (reply.status !== 404) return reply.status === 401 || reply.status === 403;
    const text = await this.#readText(reply.body);
    reply.body = Readable.from([Buffer.from(text)]);
    // A 404 that names the object comes from a server that knows the kind.
    return !new ApiError(404, text).objectName;
  }

  /** Never rejects. The deadline restarts after each connection error; the requests that wait have their own. */
  async #pollReadiness(): Promise<void> {
    const backoff = new Backoff(25, 250);
    const closed = this.#closing.signal;
    for (let until = performance.now() + maxUnreadyMs; performance.now() < until && !closed.aborted; ) {
      try {
        const { status, body } = await withTimeout(maxUnreadyMs, closed, (signal) =>
          this.#sendWithRetries({ method: "GET", path: "/readyz", signal, onWarning() {} }, false),
        );
        body.resume();
        if (status !== 403 && status !== 429 && status < 500) break;
      } catch (error) {
        if (error instanceof TimeoutError) break;
        until = performance.now() + maxUnreadyMs;
      }
      await sleep(backoff.next(), closed).catch(() => {});
    }
    this.#mayBeStarting = false;
    this.#readiness = undefined;
  }

  async #readText(body: Readable): Promise<string> {
    const { replyBytes = 256 * 2 ** 20 } = this.#options.limits ?? {};
    const chunks: Buffer[] = [];
    let size = 0;
    body.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= replyBytes) return chunks.push(chunk);
      const message = `the reply from ${this.access.server} is larger than ${replyBytes / 2 ** 20} MiB`;
      return body.destroy(new TransportError(message, { sent: true, permanent: true }));
    });
    await finished(body);
    return Buffer.concat(chunks).toString();
  }

  #sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
    return withTimeout(Infinity, signal, (over) => unlessAborted(sleep(ms, over), this.#closing.signal));
  }
}
