// One HTTP/2 connection, with its stream limit and its health check.
import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from "node:http2";
import type { Socket } from "node:net";
import { formatDuration, unlessAborted } from "../../util/time.ts";
import type { Exchange, Interruption } from "./exchange.ts";

const streamWindowBytes = 4 * 2 ** 20;
// So large that streams whose readers have paused cannot starve the others.
const sessionWindowBytes = 2 ** 30;
const lastStreamId = 2 ** 31 - 1;
const maxCheckMs = 500;

export class Http2Session {
  readonly #session: ClientHttp2Session;
  readonly #socket: Socket;
  #maxStreams = 0;
  #active = 0;
  #hasAnswered = false;
  #isDraining = false;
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
        this.#maxStreams = maxConcurrentStreams;
      })
      .on("goaway", (_code, lastAcceptedId) => {
        this.#isDraining = true;
        this.#lastAcceptedId = lastAcceptedId;
      })
      .on("error", (error) => {
        this.#failure ??= error;
      })
      .on("close", () => socket.destroy());
    // Node would wait for the socket to end gracefully, which after a TLS alert never happens.
    socket.on("error", (error) => this.destroy(error));
  }

  /** Waits for the server's settings, which give its limit on streams and show that it accepted our certificate. */
  static async start(origin: string, socket: Socket, pingMs: number, signal: AbortSignal): Promise<Http2Session> {
    const started = new Http2Session(origin, socket);
    const gotSettings = new Promise((resolve, reject) => {
      started.#session.once("remoteSettings", resolve).once("close", () => reject(started.#cause()));
    });
    try {
      await unlessAborted(gotSettings, signal);
      if (started.#maxStreams === 0) throw new Error("it accepts no requests");
    } catch (error) {
      started.destroy();
      throw error;
    }
    started.#startHealthCheck(pingMs);
    started.#session.unref();
    return started;
  }

  get isUsable(): boolean {
    return !this.#isDraining && !this.#session.closed && !this.#session.destroyed;
  }

  get hasFreeStream(): boolean {
    return this.isUsable && this.#active < this.#maxStreams;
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
    const interrupt = () => {
      if (exchange.isOver) return;
      const reset = new Error(`the server reset the stream (HTTP/2 error ${stream.rstCode})`);
      const connectionIsGone = this.#session.destroyed || this.#socket.destroyed;
      let kind: Interruption = connectionIsGone && reused ? "stale" : "unknown";
      if (stream.rstCode === constants.NGHTTP2_REFUSED_STREAM || (stream.id ?? Infinity) > this.#lastAcceptedId) {
        kind = "refused";
      }
      exchange.interrupt(connectionIsGone ? (streamError ?? this.#cause()) : reset, kind);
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
        if (!isComplete()) return interrupt();
        exchange.finish();
        // A server that answers early may never read the rest of the request.
        if (body && !stream.writableFinished) stream.close(constants.NGHTTP2_CANCEL);
      })
      .on("error", (error) => {
        streamError = error;
      })
      .on("close", () => {
        interrupt();
        if (--this.#active > 0) return;
        if (this.#isDraining) this.destroy();
        else this.#session.unref();
      });
    if (body) stream.end(body);
  }

  /** Takes no more requests, and closes after the last. */
  drain(): void {
    this.#isDraining = true;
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

  /**
   * Pings after one silent interval, and closes after a second. TCP alone would wait for many minutes. It looks far
   * more often than that, so that a step with the default timeout still has time to ask again.
   */
  #startHealthCheck(intervalMs: number): void {
    let bytesRead = this.#socket.bytesRead;
    let quietChecks = 0;
    const checksPerInterval = Math.max(5, Math.ceil(intervalMs / maxCheckMs));
    const check = () => {
      if (this.#session.destroyed) return;
      quietChecks = this.#socket.bytesRead === bytesRead ? quietChecks + 1 : 0;
      bytesRead = this.#socket.bytesRead;
      if (quietChecks > 0 && isReset(this.#socket)) return this.destroy(new Error("connection reset"));
      if (quietChecks === checksPerInterval) this.#session.ping(() => {});
      if (quietChecks === 2 * checksPerInterval)
        this.destroy(new Error(`no answer to a ping in ${formatDuration(intervalMs)}`));
    };
    // The immediate lets the loop read first, so that a stall of our own is not blamed on the server.
    const timer = setInterval(() => setImmediate(check), intervalMs / checksPerInterval).unref();
    this.onClose(() => clearInterval(timer));
  }
}

/**
 * Node 20 drops the error of a write that meets a reset. The next write then never ends, and it reads nothing until
 * that has ended. Only the system can tell us; `remoteAddress` asks it but once.
 */
function isReset(socket: Socket): boolean {
  const { _handle } = socket as Socket & { _handle?: { getpeername(out: object): number | undefined } | null };
  return !!_handle?.getpeername({});
}

/**
 * Node ends a stream in the same way whether the server finished it, reset it without an error code, or vanished.
 * No public event or field differs, but only after END_STREAM is the end of the data pushed while the stream is open.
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
