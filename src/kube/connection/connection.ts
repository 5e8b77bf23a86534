// HTTP to one API server as one user. It retries only what the server asks for, or what cannot take effect twice.
import { setMaxListeners } from "node:events";
import type { OutgoingHttpHeaders } from "node:http";
import { Readable } from "node:stream";
import { sleep, unlessAborted, withTimeout } from "../../util/time.ts";
import { version } from "../../util/version.ts";
import type { Access } from "./access.ts";
import { pathPrefixOf } from "./address.ts";
import { Credentials, type Identity, isSameIdentity } from "./credentials.ts";
import { Dialer } from "./dialer.ts";
import { Exchange, type Reply } from "./exchange.ts";
import { Pool, type PoolLimits } from "./pool.ts";
import { namesObject, Recovery } from "./recovery.ts";
import { retryDelayMs, warningsOf } from "./reply-headers.ts";
import { closedError, ReplayableError, TransportError } from "./transport-error.ts";

export { type Reply, TransportError };

export interface Request {
  method: string;
  /** Percent-encoded, with its query. */
  path: string;
  body?: string;
  /** Default: JSON. */
  contentType?: string;
  /** Default: JSON, or else anything. */
  accept?: string;
  /** Takes the server's warnings about this request, in place of the connection's listener. */
  onWarning?(text: string): void;
  signal?: AbortSignal;
}

interface Limits extends PoolLimits {
  /** For `request`. A stream has no limit, as its reader sets the pace. */
  replyBytes: number;
}

export interface ConnectionOptions {
  /** Gets the server's warnings, and what a slow credential plugin prints for the user. */
  onWarning?(text: string): void;
  onCredential?(value: string): void;
  limits?: Partial<Limits>;
  /** For the proxy and certificate variables. Default: this process's. */
  env?: NodeJS.ProcessEnv;
}

const defaultLimits: Limits = { connectMs: 10_000, pingMs: 10_000, replyBytes: 256 * 2 ** 20 };
const maxWaits = 10;
const replayDelaysMs = [0, 10, 50, 200, 500];

/** The server names the field manager after the part before the slash. */
export const userAgent = `seatrial/${version}`;

export class Connection {
  readonly #access: Access;
  readonly #options: ConnectionOptions;
  readonly #limits: Limits;
  readonly #pathPrefix: string;
  readonly #credentials: Credentials;
  readonly #closing = new AbortController();
  readonly #exchanges = new Set<Exchange>();
  readonly #recovery = new Recovery((signal) => this.#askReadiness(signal), this.#closing.signal);
  #lastDate?: { header: string; at: number };
  #pool?: { certificate?: string; connections: Pool };

  constructor(access: Access, options: ConnectionOptions = {}) {
    this.#access = access;
    this.#options = options;
    this.#limits = { ...defaultLimits, ...options.limits };
    this.#pathPrefix = pathPrefixOf(new URL(access.cluster.server));
    this.#credentials = new Credentials(access, {
      signal: this.#closing.signal,
      onWarning: options.onWarning,
      onCredential: options.onCredential,
    });
    setMaxListeners(0, this.#closing.signal);
  }

  /** Resolves with any status, once the whole body is here. */
  async request(request: Request): Promise<Reply<string>> {
    const { status, headers, body } = await this.stream(request);
    return { status, headers, body: await this.#readText(body) };
  }

  /** Resolves with any status. The body errors unless the server completed it; destroying it cancels the request. */
  async stream(request: Request): Promise<Reply<Readable>> {
    const { signal } = request;
    // Hundreds of requests may share a signal, which Node would report as a leak.
    if (signal) setMaxListeners(0, signal);
    let hasRenewed = false;
    let hasDoubted = false;
    let waits = 0;
    this.#throwIfEnded(signal);
    let identity = await this.#await(this.#credentials.current(), signal);
    for (;;) {
      const wasInDoubt = this.#recovery.isInDoubt;
      const reply = await this.#deliver(request, identity);
      if (reply.headers.date) this.#lastDate = { header: reply.headers.date, at: performance.now() };
      if (reply.status >= 502) this.#recovery.noteOutage();
      if (!hasDoubted && (wasInDoubt || this.#recovery.isInDoubt) && (await this.#isDoubtful(reply))) {
        hasDoubted = true;
        reply.body.destroy();
        await unlessAborted(this.#recovery.untilReady(), signal);
        continue;
      }
      let delayMs = waits < maxWaits ? retryDelayMs(reply.status, reply.headers) : undefined;
      try {
        for (const text of warningsOf(reply.headers)) (request.onWarning ?? this.#options.onWarning)?.(text);
        if (reply.status === 401 && !hasRenewed) {
          const rejected = identity;
          const replacement = this.#credentials.replace(rejected);
          // One that was at hand came from an earlier renewal, and may have expired in its turn.
          hasRenewed = replacement instanceof Promise;
          identity = await this.#await(replacement, signal);
          if (!isSameIdentity(identity, rejected)) delayMs = 0;
        }
      } catch (error) {
        reply.body.destroy();
        throw error;
      }
      if (delayMs === undefined) return reply;
      // It may have been carried out, and only the caller can find out whether it was.
      if (request.method !== "GET" && reply.status >= 500) return this.#pause(delayMs, signal).then(() => reply);
      reply.body.destroy();
      hasDoubted = false;
      if (reply.status === 401) continue;
      waits++;
      await this.#pause(delayMs, signal);
      hasRenewed = false;
      identity = await this.#await(this.#credentials.current(), signal);
    }
  }

  /** The time by the server's clock, up to a second behind it. Ours, until the server has answered. */
  serverTime(): number {
    const { header = "", at = 0 } = this.#lastDate ?? {};
    return Math.round(Date.parse(header) + performance.now() - at) || Date.now();
  }

  /** Fails every request and stream that is still open. */
  close(): void {
    const { server } = this.#access;
    for (const exchange of this.#exchanges) exchange.fail(closedError(server, exchange.cancel !== undefined));
    this.#closing.abort(closedError(server));
    this.#pool?.connections.retire();
  }

  async #isDoubtful(reply: Reply<Readable>): Promise<boolean> {
    if (reply.status !== 404) return reply.status === 401 || reply.status === 403;
    const text = await this.#readText(reply.body);
    reply.body = Readable.from([Buffer.from(text)]);
    return !namesObject(text);
  }

  async #askReadiness(signal: AbortSignal): Promise<number> {
    const askAs = async (identity: Identity) => {
      const { status, body } = await this.#send({ method: "GET", path: "/readyz", signal }, identity);
      body.resume();
      return status;
    };
    const identity = await this.#await(this.#credentials.current(), signal);
    const status = await askAs(identity);
    if (status !== 401) return status;
    const renewed = await this.#await(this.#credentials.replace(identity), signal);
    return isSameIdentity(renewed, identity) ? status : askAs(renewed);
  }

  async #deliver(request: Request, identity: Identity): Promise<Reply<Readable>> {
    for (const delayMs of replayDelaysMs) {
      try {
        return await this.#send(request, identity);
      } catch (error) {
        if (!(error instanceof ReplayableError)) throw error;
      }
      await this.#pause(delayMs, request.signal);
    }
    return this.#send(request, identity);
  }

  #send({ method, path, body, contentType, accept, signal }: Request, identity: Identity): Promise<Reply<Readable>> {
    this.#throwIfEnded(signal);
    const pool = this.#poolFor(identity);
    const headers: OutgoingHttpHeaders = {
      "user-agent": userAgent,
      accept: accept ?? "application/json, */*",
      ...identity.headers,
    };
    if (body !== undefined) {
      headers["content-type"] = contentType ?? "application/json";
      headers["content-length"] = Buffer.byteLength(body);
    }
    const exchange = new Exchange(
      this.#access.server,
      { method, path: this.#pathPrefix + path, headers, body },
      signal,
    );
    this.#exchanges.add(exchange);
    exchange.onOver = (error) => {
      this.#exchanges.delete(exchange);
      if (error instanceof TransportError) this.#recovery.noteOutage();
    };
    pool.send(exchange);
    return exchange.reply;
  }

  /** A certificate is shown only when connecting, so a new one needs new connections. */
  #poolFor({ certificate }: Identity): Pool {
    if (!this.#pool || this.#pool.certificate !== certificate?.cert) {
      const dialer = new Dialer(this.#access.cluster, certificate, this.#options.env);
      this.#pool?.connections.retire();
      this.#pool = {
        certificate: certificate?.cert,
        connections: new Pool(dialer, this.#limits, this.#closing.signal, this.#recovery.noteOutage),
      };
    }
    return this.#pool.connections;
  }

  #readText(body: Readable): Promise<string> {
    const { replyBytes } = this.#limits;
    return new Promise((resolve, reject) => {
      if (body.destroyed) return reject(body.errored);
      const chunks: Buffer[] = [];
      let size = 0;
      body
        .on("data", (chunk: Buffer) => {
          size += chunk.length;
          if (size <= replyBytes) return chunks.push(chunk);
          const message = `the reply from ${this.#access.server} is larger than ${replyBytes / 2 ** 20} MiB`;
          return body.destroy(new TransportError(message, { sent: true, permanent: true }));
        })
        .on("end", () => resolve(Buffer.concat(chunks).toString()))
        .on("error", reject);
    });
  }

  #await(identity: Identity | Promise<Identity>, signal: AbortSignal | undefined): Identity | Promise<Identity> {
    return identity instanceof Promise
      ? unlessAborted(unlessAborted(identity, this.#closing.signal), signal)
      : identity;
  }

  #pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
    return withTimeout(Infinity, signal, (over) => unlessAborted(sleep(ms, over), this.#closing.signal));
  }

  #throwIfEnded(signal: AbortSignal | undefined): void {
    signal?.throwIfAborted();
    this.#closing.signal.throwIfAborted();
  }
}
