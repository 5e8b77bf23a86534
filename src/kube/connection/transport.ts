// Sends a request once, as a given identity. Retries are in connection.ts.
import type { OutgoingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import { version } from "../../util/version.ts";
import type { Access } from "./access.ts";
import { pathPrefixOf } from "./address.ts";
import type { Identity } from "./credentials.ts";
import { Dialer } from "./dialer.ts";
import { Exchange, type Reply } from "./exchange.ts";
import { Pool, type PoolLimits } from "./pool.ts";
import { closedError, TransportError } from "./transport-error.ts";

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

export interface TransportOptions {
  limits?: Partial<PoolLimits>;
  /** For the proxy and certificate variables. Default: this process's. */
  env?: NodeJS.ProcessEnv;
}

/** The server names the field manager after the part before the slash. */
export const userAgent = `seatrial/${version}`;

export class Transport {
  readonly #access: Access;
  readonly #pathPrefix: string;
  readonly #options: TransportOptions;
  readonly #closed: AbortSignal;
  readonly #onLost: () => void;
  readonly #exchanges = new Set<Exchange>();
  #route?: { certificate?: string; dialer: Dialer; pool: Pool };

  /** `closed` fails all that is open. `onLost` is called when a connection or a request breaks. */
  constructor(access: Access, closed: AbortSignal, options: TransportOptions = {}, onLost = () => {}) {
    this.#access = access;
    this.#pathPrefix = pathPrefixOf(new URL(access.cluster.server));
    this.#options = options;
    this.#closed = closed;
    this.#onLost = onLost;
    closed.addEventListener("abort", () => {
      for (const exchange of this.#exchanges) exchange.fail(closedError(access.server, exchange.cancel !== undefined));
      this.#route?.pool.retire();
    });
  }

  send(request: Request, identity: Identity, onNewConnection = false): Promise<Reply<Readable>> {
    const { method, path, body, contentType = "application/json", accept = "application/json, */*", signal } = request;
    signal?.throwIfAborted();
    this.#closed.throwIfAborted();
    const route = this.#routeFor(identity);
    const pool = onNewConnection ? new Pool(route.dialer, signal ?? this.#closed, this.#options.limits) : route.pool;
    const content = body !== undefined && { "content-type": contentType, "content-length": Buffer.byteLength(body) };
    const headers: OutgoingHttpHeaders = { "user-agent": userAgent, accept, ...identity.headers, ...content };
    const message = { method, path: this.#pathPrefix + path, headers, body };
    const exchange = new Exchange(this.#access.server, message, signal, (error) => {
      this.#exchanges.delete(exchange);
      if (onNewConnection) pool.retire();
      if (error instanceof TransportError) this.#onLost();
    });
    this.#exchanges.add(exchange);
    pool.send(exchange);
    return exchange.reply;
  }

  /** A certificate is sent only when connecting, so a new one needs new connections. */
  #routeFor({ certificate }: Identity) {
    if (!this.#route || this.#route.certificate !== certificate?.cert) {
      const dialer = new Dialer(this.#access.cluster, certificate, this.#options.env);
      const pool = new Pool(dialer, this.#closed, this.#options.limits, this.#onLost);
      this.#route?.pool.retire();
      this.#route = { certificate: certificate?.cert, dialer, pool };
    }
    return this.#route;
  }
}
