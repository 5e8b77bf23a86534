// One HTTP/2 connection: its streams, its limit on them, and whether it is still alive.
import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from "node:http2";
import type { Socket } from "node:net";
import { formatDuration, unlessAborted } from "../../util/time.ts";
import type { Exchange, Loss } from "./exchange.ts";

const streamWindowBytes = 4 * 2 ** 20;
// So large that streams whose readers have paused cannot starve the others.
const sessionWindowBytes = 2 ** 30;
const lastStreamId = 2 ** 31 - 1;

export class Http2Session {
  readonly #session: ClientHttp2Session;
  readonly #socket: Socket;
  #capacity = 0;
  #active = 0;
  #hasAnswered = false;
  #retired = false;
  /** From the server's GOAWAY: it acts on no later stream. */
  #lastAcceptedId = lastStreamId;
  #failure?: unknown;

  private constructor(origin: string, socket: Socket) {
    this.#socket = socket;
    this.#session = connect(origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: streamWindowBytes },
      // In megabytes. Past the default of 10, a few large writes at once would make Node refuse replies.
      maxSessionMemory: 1024,
    })
      .on("connect", () => this.#session.destroyed || this.#session.setLocalWindowSize(sessionWindowBytes))
      .on("remoteSettings", ({ maxConcurrentStreams = 100 }) => {
        this.#capacity = maxConcurrentStreams;
      })
      .on("goaway", (_code, lastAcceptedId) => {
        this.#retired = true;
        this.#lastAcceptedId = lastAcceptedId;
      })
      .on("error", (error) => {
        this.#failure ??= error;
      })
      .on("close", () => socket.destroy());
    // Node would wait to end the socket politely, which after a TLS alert never happens.
    socket.on("error", (error) => this.destroy(error));
  }

  /** Waits for the server's settings, which give its limit on streams and show that it took our certificate. */
  static async start(origin: string, socket: Socket, pingMs: number, signal: AbortSignal): Promise<Http2Session> {
    const started = new Http2Session(origin, socket);
    const greeted = new Promise((resolve, reject) => {
      started.#session.once("remoteSettings", resolve).once("close", () => reject(started.#cause()));
    });
    try {
      await unlessAborted(greeted, signal);
      if (started.#capacity === 0) throw new Error("it accepts no requests");
    } catch (error) {
      started.destroy();
      throw error;
    }
    started.#watchHealth(pingMs);
    started.#session.unref();
    return started;
  }

  get isUsable(): boolean {
    return !this.#retired && !this.#session.closed && !this.#session.destroyed;
  }

  get hasRoom(): boolean {
    return this.isUsable && this.#active < this.#capacity;
  }

  onClose(listener: () => void): void {
    this.#session.once("close", listener);
  }

  send(exchange: Exchange): void {
    const { method, path, headers, body } = exchange.message;
    const reused = this.#hasAnswered;
    const stream = this.#session.request({ ":method": method, ":path": path, ...headers }, { endStream: !body });
    if (++this.#active === 1) this.#session.ref();
    const isComplete = trackEndOfStream(stream);
    let streamError: unknown;
    const lose = () => {
      if (exchange.isOver) return;
      const reset = new Error(`the server reset the stream (HTTP/2 error ${stream.rstCode})`);
      const connectionIsGone = this.#session.destroyed || this.#socket.destroyed;
      let loss: Loss = connectionIsGone && reused ? "stale" : "unknown";
      if (stream.rstCode === constants.NGHTTP2_REFUSED_STREAM || (stream.id ?? Infinity) > this.#lastAcceptedId) {
        loss = "refused";
      }
      exchange.lose(connectionIsGone ? (streamError ?? this.#cause()) : reset, loss);
    };
    exchange.cancel = () => {
      stream.close(constants.NGHTTP2_CANCEL);
      // Node keeps a closed stream until all that it received has been read.
      stream.removeAllListeners("data").resume();
    };
    stream
      .on("response", (received) => {
        this.#hasAnswered = true;
        exchange.respond(received[":status"] ?? 0, received, stream);
      })
      .on("end", () => {
        if (!isComplete()) return lose();
        exchange.finish();
        // A server that answers early may never read the rest of the request.
        if (body && !stream.writableFinished) stream.close(constants.NGHTTP2_CANCEL);
      })
      .on("error", (error) => {
        streamError = error;
      })
      .on("close", () => {
        lose();
        if (--this.#active > 0) return;
        if (this.#retired) this.destroy();
        else this.#session.unref();
      });
    if (body) stream.end(body);
  }

  /** Takes no more requests, and closes after the last. */
  retire(): void {
    this.#retired = true;
    if (this.#active === 0) this.destroy();
  }

  destroy(error?: Error): void {
    this.#failure ??= error;
    this.#session.destroy(error);
    this.#socket.destroy();
  }

  #cause(): unknown {
    return this.#failure ?? new Error("connection closed by the other side");
  }

  /** A quiet interval earns a PING, and a second one ends the connection: TCP alone would wait for many minutes. */
  #watchHealth(intervalMs: number): void {
    let bytesRead = this.#socket.bytesRead;
    let pinged = false;
    const check = () => {
      if (this.#session.destroyed) return;
      const quiet = this.#socket.bytesRead === bytesRead;
      bytesRead = this.#socket.bytesRead;
      if (quiet && pinged) this.destroy(new Error(`no answer to a ping in ${formatDuration(intervalMs)}`));
      else if (quiet) this.#session.ping(() => {});
      pinged = quiet;
    };
    // The immediate lets the loop read first, so that a stall of our own is not blamed on the server.
    const timer = setInterval(() => setImmediate(check), intervalMs).unref();
    this.onClose(() => clearInterval(timer));
  }
}

/**
 * Node ends a stream in the same way whether the server finished it, reset it without an error code, or vanished.
 * Only the order differs: after END_STREAM, the end of the data is pushed while the stream is still open.
 */
function trackEndOfStream(stream: ClientHttp2Stream): () => boolean {
  let complete = false;
  const push = stream.push;
  stream.push = (chunk, encoding) => {
    if (chunk === null && !stream.closed) complete = true;
    return push.call(stream, chunk, encoding);
  };
  return () => complete;
}
