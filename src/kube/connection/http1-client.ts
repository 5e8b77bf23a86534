// HTTP/1.1 with keep-alive, for plain http:// servers and for gateways that do not offer HTTP/2.
import { Agent, request } from "node:http";
import type { Socket } from "node:net";
import type { Dialer } from "./dialer.ts";
import type { Exchange } from "./exchange.ts";
import { TransportError } from "./transport-error.ts";
import { proxyHeaders } from "./tunnel.ts";

export class Http1Client {
  readonly #dialer: Dialer;
  readonly #agent = new Agent({ keepAlive: true, keepAliveMsecs: 15_000, maxFreeSockets: 25 });
  /** The socket on which ALPN chose HTTP/1.1, kept for the first request. */
  #first?: Socket;

  constructor(dialer: Dialer, first: Socket, open: () => Promise<Socket>) {
    this.#dialer = dialer;
    this.#first = first.unref();
    const createConnection = (_options: unknown, done: (error: unknown, socket?: Socket) => void) => {
      const spare = this.#first;
      this.#first = undefined;
      if (spare?.writable) return spare.ref();
      open().then((socket) => done(null, socket), done);
      return undefined;
    };
    Object.assign(this.#agent, { createConnection });
  }

  send(exchange: Exchange): void {
    const { method, path, headers, body } = exchange.message;
    const { server, forwardingProxy } = this.#dialer;
    const outgoing = request({
      agent: this.#agent,
      method,
      path: forwardingProxy ? server.origin + path : path,
      headers: { host: server.host, ...headers, ...(forwardingProxy && proxyHeaders(forwardingProxy)) },
    });
    const interrupt = (error: unknown) => {
      if (exchange.isOver) return;
      if (error instanceof TransportError) return exchange.fail(error);
      // The other idle sockets are probably dead too, and would use up the retries.
      if (outgoing.reusedSocket) this.#dropIdleSockets();
      exchange.interrupt(error, outgoing.reusedSocket ? "stale" : "unknown");
    };
    exchange.cancel = () => outgoing.destroy();
    outgoing
      .on("response", (incoming) => {
        exchange.respond(incoming.statusCode ?? 0, incoming.headers, incoming);
        incoming.on("end", () => exchange.finish()).on("error", interrupt);
      })
      .on("upgrade", (_incoming, socket) => {
        socket.destroy();
        interrupt(new Error("the server switched protocols unasked"));
      })
      .on("error", interrupt)
      // With a string, Node would encode the headers along with it, as UTF-8 a second time.
      .end(body ? Buffer.from(body) : undefined);
  }

  /** Closes each socket once its request is over. */
  drain(): void {
    this.#agent.maxFreeSockets = 0;
    this.#dropIdleSockets();
  }

  #dropIdleSockets(): void {
    this.#first?.destroy();
    for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
  }
}
