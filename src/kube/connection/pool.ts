// The connections to one server that share a client certificate. ALPN on the first decides their protocol.
import { TLSSocket } from "node:tls";
import { withTimeout } from "../../util/time.ts";
import type { Dialer } from "./dialer.ts";
import type { Exchange } from "./exchange.ts";
import { Http1Client } from "./http1-client.ts";
import { Http2Session } from "./http2-session.ts";

export interface PoolLimits {
  /** For TCP, the proxy and TLS together. */
  connectMs: number;
  /** How long a connection may be quiet before a PING, and then how long the answer may take. */
  pingMs: number;
}

export class Pool {
  readonly #limits: PoolLimits;
  readonly #sessions = new Set<Http2Session>();
  #http1?: Http1Client;
  /** Requests that wait for the one connection being opened. */
  #waiting?: Exchange[];
  #isDraining = false;

  constructor(
    private readonly dialer: Dialer,
    private readonly closed: AbortSignal,
    limits?: Partial<PoolLimits>,
    private readonly onSessionLost = () => {},
  ) {
    this.#limits = { connectMs: 10_000, pingMs: 10_000, ...limits };
  }

  send(exchange: Exchange): void {
    if (exchange.isOver) return;
    const channel = [...this.#sessions].find(({ hasFreeStream }) => hasFreeStream) ?? this.#http1;
    try {
      if (channel) channel.send(exchange);
      else if (this.#waiting) this.#waiting.push(exchange);
      else void this.#connectFor([exchange]);
    } catch (error) {
      exchange.fail(error);
    }
  }

  /** Closes each connection once its requests are over. */
  drain(): void {
    this.#isDraining = true;
    for (const session of this.#sessions) session.drain();
    this.#http1?.drain();
  }

  async #connectFor(waiting: Exchange[]): Promise<void> {
    this.#waiting = waiting;
    try {
      const session = await withTimeout(this.#limits.connectMs, this.closed, (signal) => this.#connect(signal));
      // This counts as an attempt. Otherwise a server that always sends GOAWAY at once would be dialled forever.
      if (session && !session.isUsable) {
        for (const exchange of waiting) exchange.interrupt(new Error("the server is going away"), "refused");
      }
    } catch (error) {
      for (const exchange of waiting) exchange.fail(error);
    }
    this.#waiting = undefined;
    for (const exchange of waiting) this.send(exchange);
    if (this.#isDraining) this.drain();
  }

  async #connect(signal: AbortSignal): Promise<Http2Session | undefined> {
    const socket = await this.dialer.open(["h2", "http/1.1"], signal);
    if (!(socket instanceof TLSSocket && socket.alpnProtocol === "h2")) {
      const open = (bounded: AbortSignal) => this.dialer.open(["http/1.1"], bounded);
      this.#http1 = new Http1Client(this.dialer, socket, () => withTimeout(this.#limits.connectMs, this.closed, open));
      return undefined;
    }
    try {
      const session = await Http2Session.start(this.dialer.server.origin, socket, this.#limits.pingMs, signal);
      this.#sessions.add(session);
      // A graceful close would wait for the streams, and a dead peer never lets them end.
      const destroy = () => session.destroy();
      this.closed.addEventListener("abort", destroy);
      session.onClose(() => {
        if (!this.#isDraining) this.onSessionLost();
        this.#sessions.delete(session);
        this.closed.removeEventListener("abort", destroy);
      });
      return session;
    } catch (error) {
      throw this.dialer.failure(error);
    }
  }
}
