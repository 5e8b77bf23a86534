// Gives the result of a command over a WebSocket. Each message starts with the number of its stream.
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { type WebSocket, WebSocketServer } from "ws";
import { type ExecRequest, type ExecResult, streamsOf } from "./command.ts";

const channels = { stdout: 1, stderr: 2, error: 3 };
const maxPongMs = 1000;
const settleMs = 25;

/** Version 5 adds only the closing of standard input, which is not read. */
const protocolOf = ({ headers }: IncomingMessage) =>
  headers["sec-websocket-protocol"]?.split(/\s*,\s*/).find((name) => /^v[45]\.channel\.k8s\.io$/.test(name));

export const speaksWebSocket = (incoming: IncomingMessage): boolean =>
  /^websocket$/i.test(incoming.headers.upgrade ?? "") && protocolOf(incoming) !== undefined;

export function answerOverWebSocket(
  incoming: IncomingMessage,
  socket: Duplex,
  request: ExecRequest,
  result: ExecResult,
): void {
  const server = new WebSocketServer({ noServer: true, handleProtocols: () => protocolOf(incoming) ?? false });
  server.handleUpgrade(incoming, socket, Buffer.alloc(0), async (web) => {
    web.on("error", () => web.terminate());
    // As from a kubelet, an empty message says that the streams are open.
    web.send(Uint8Array.of(channels[request.stdout ? "stdout" : request.stderr ? "stderr" : "error"]));
    await untilListening(web);
    const streams = streamsOf(request, result);
    for (const name of ["stdout", "stderr", "error"] as const) {
      for (const chunk of streams[name]) web.send(Buffer.concat([Uint8Array.of(channels[name]), chunk]));
    }
    web.close(1000);
  });
}

/** client-go starts to read before it has set up its streams, and drops what comes in between, an exit code too. */
async function untilListening(web: WebSocket): Promise<void> {
  web.ping();
  await Promise.race([new Promise((resolve) => web.once("pong", resolve)), sleep(maxPongMs, 0, { ref: false })]);
  await sleep(settleMs);
}
