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
  body?: string | Buffer;
  /** Further headers, in lower case. They replace the defaults, but not the identity's. */
  headers?: OutgoingHttpHeaders;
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

/** Returns the function that sends. `closed` fails all that is open. `onLost` is called on a broken connection. */
export function createTransport(
  access: Access,
  closed: AbortSignal,
  options: TransportOptions = {},
  onLost = () => {},
) {
  const prefix = pathPrefixOf(new URL(access.cluster.server));
  const exchanges = new Set<Exchange>();
  let route: { certificate?: string; dialer: Dialer; pool: Pool } | undefined;
  closed.addEventListener("abort", () => {
    for (const exchange of exchanges) exchange.fail(closedError(access.server, exchange.cancel !== undefined));
    route?.pool.drain();
  });
  return (request: Request, identity: Identity, onNewConnection = false): Promise<Reply<Readable>> => {
    const { method, path, body, contentType = "application/json", accept = "application/json, */*", signal } = request;
    signal?.throwIfAborted();
    closed.throwIfAborted();
    // A certificate is sent only when connecting, so a new one needs new connections.
    if (!route || route.certificate !== identity.certificate?.cert) {
      const dialer = new Dialer(access.cluster, identity.certificate, options.env);
      route?.pool.drain();
      route = {
        certificate: identity.certificate?.cert,
        dialer,
        pool: new Pool(dialer, closed, options.limits, onLost),
      };
    }
    const pool = onNewConnection ? new Pool(route.dialer, signal ?? closed, options.limits) : route.pool;
    const content = body !== undefined && { "content-type": contentType, "content-length": Buffer.byteLength(body) };
    const headers = { "user-agent": userAgent, accept, ...content, ...request.headers, ...identity.headers };
    const exchange = new Exchange(access.server, { method, path: prefix + path, headers, body }, signal, (error) => {
      exchanges.delete(exchange);
      if (onNewConnection) pool.drain();
      if (error instanceof TransportError) onLost();
    });
    exchanges.add(exchange);
    pool.send(exchange);
    return exchange.reply;
  };
}
