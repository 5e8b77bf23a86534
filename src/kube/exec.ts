// exec and attach, over the API server's WebSocket protocol. Each message starts with the number of its stream.
import type { IncomingMessage } from "node:http";
import { WebSocket } from "ws";
import { getList, getString } from "../data/json.ts";
import { messageOf, UserError } from "../util/errors.ts";
import { unlessAborted } from "../util/time.ts";
import { pathPrefixOf } from "./connection/address.ts";
import type { Connection } from "./connection/connection.ts";
import { Dialer } from "./connection/dialer.ts";
import { userAgent } from "./connection/transport.ts";
import { proxyHeaders } from "./connection/tunnel.ts";
import { ApiError, parseOrNull } from "./errors.ts";

export interface StreamRequest {
  namespace: string;
  pod: string;
  container: string;
  /** Without one, attaches to the container's own process. */
  command?: string[];
  terminal?: { columns: number; rows: number };
}

export interface StreamListener {
  /** Both standard output and standard error. */
  onData(bytes: Uint8Array): void;
  onClose(reason: string): void;
}

export interface PodStream {
  write(bytes: Uint8Array): Promise<void>;
  close(): void;
}

// Every supported server speaks it. Version 5 adds only the closing of standard input, which a terminal never needs.
const protocol = "v4.channel.k8s.io";
const streams = { input: 0, output: 1, errors: 2, status: 3, resize: 4 };
// Load balancers drop a connection that is idle for a minute.
const pingMs = 15_000;
const maxErrorBytes = 64 * 1024;

/** `signal` bounds only the opening. */
export async function openStream(
  connection: Connection,
  request: StreamRequest,
  listener: StreamListener,
  signal: AbortSignal,
): Promise<PodStream> {
  const { headers, certificate } = await connection.identity(signal);
  const dialer = new Dialer(connection.access.cluster, certificate);
  const socket = await dialer.open(["http/1.1"], signal);
  const path = pathPrefixOf(dialer.server) + pathOf(request);
  // The socket is connected and secured already, so this scheme has no effect.
  const web = new WebSocket(`ws://${dialer.server.host}${path}`, protocol, {
    createConnection: () => socket,
    perMessageDeflate: false,
    finishRequest(upgrade) {
      const proxy = dialer.forwardingProxy;
      const all = { ...headers, host: dialer.server.host, "user-agent": userAgent, ...(proxy && proxyHeaders(proxy)) };
      for (const [name, value] of Object.entries(all)) upgrade.setHeader(name, value);
      if (proxy) upgrade.path = dialer.server.origin + path;
      upgrade.end();
    },
  });
  const send = (stream: number, bytes: Uint8Array) =>
    new Promise<void>((resolve, reject) =>
      web.send(Buffer.concat([Uint8Array.of(stream), bytes]), (error) => (error ? reject(error) : resolve())),
    );
  const opening = new Promise<void>((resolve, reject) => {
    web
      .on("error", (error) => reject(new UserError(messageOf(error))))
      .on("unexpected-response", (_, reply) => errorOf(reply).then(reject, reject))
      .on("open", () => {
        listen(web, listener);
        resolve();
      });
  });
  await unlessAborted(opening, signal).catch((error) => {
    web.terminate();
    socket.destroy();
    throw error;
  });
  if (request.terminal) {
    const size = JSON.stringify({ Width: request.terminal.columns, Height: request.terminal.rows });
    // If the command has already ended, `onClose` reports it.
    send(streams.resize, Buffer.from(size)).catch(() => {});
  }
  return { write: (bytes) => send(streams.input, bytes), close: () => web.terminate() };
}

function pathOf({ namespace, pod, container, command, terminal }: StreamRequest): string {
  const query = new URLSearchParams({
    container,
    stdin: "true",
    stdout: "true",
    [terminal ? "tty" : "stderr"]: "true",
  });
  for (const word of command ?? []) query.append("command", word);
  const object = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(pod)}`;
  return `${object}/${command ? "exec" : "attach"}?${query}`;
}

function listen(web: WebSocket, { onData, onClose }: StreamListener): void {
  let reason = "the connection to the pod was closed";
  const pinger = setInterval(() => web.ping(), pingMs).unref();
  web
    .on("message", (message: Buffer) => {
      const bytes = message.subarray(1);
      if (message[0] === streams.output || message[0] === streams.errors) onData(bytes);
      else if (message[0] === streams.status && bytes.length > 0) reason = describeStatus(bytes.toString());
    })
    .on("close", () => {
      clearInterval(pinger);
      onClose(reason);
    });
}

function describeStatus(text: string): string {
  const status = parseOrNull(text);
  const cause = getList(status, "details", "causes").find((one) => getString(one, "reason") === "ExitCode");
  const code = getString(status, "status") === "Success" ? "0" : getString(cause ?? null, "message");
  return code === undefined ? (getString(status, "message") ?? text) : `the command exited with status ${code}`;
}

async function errorOf(reply: IncomingMessage): Promise<ApiError> {
  let body = "";
  for await (const text of reply.setEncoding("utf8")) {
    body += text;
    if (body.length > maxErrorBytes) break;
  }
  return new ApiError(reply.statusCode ?? 0, body);
}
