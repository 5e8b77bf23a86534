// Passes one request to the API server, and its answer back.

import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { stringifyJson } from "../data/json.ts";
import type { Request } from "../kube/connection/transport.ts";
import { ApiError } from "../kube/errors.ts";
import { messageOf } from "../util/errors.ts";
import { impersonationOf, preferringJson, requestHeaders, responseHeaders } from "./headers.ts";
import type { Interceptor } from "./interceptor.ts";
import type { Tap, TrafficObserver } from "./observer.ts";
import { requestInfoOf } from "./request-info.ts";
import type { Upstream } from "./upstream.ts";

// The API server takes 3 MiB. More can be meant only for a pod or Service behind it.
const maxBodyBytes = 64 * 2 ** 20;

export async function forward(
  request: IncomingMessage,
  response: ServerResponse,
  upstream: Upstream,
  observer: TrafficObserver,
  interceptor?: Interceptor,
): Promise<void> {
  const { method = "GET", url = "/" } = request;
  const info = requestInfoOf(method, url);
  const gone = new AbortController();
  const { signal } = gone;
  response.once("close", () => response.writableFinished || gone.abort());
  const onEnded = info && observer.time(info);
  let tap: Tap | undefined;
  try {
    const body = await readBody(request);
    const contentType = request.headers["content-type"];
    if (info) info.kind = await interceptor?.admit(info, signal);
    tap = info && observer.tap(info, /json|yaml/.test(contentType ?? "") ? body : undefined);
    const headers = requestHeaders(request);
    headers.accept = info ? preferringJson(request.headers.accept) : (request.headers.accept ?? "*/*");
    const as = impersonationOf(request);
    if (as.length > 0) await upstream.authorize(as, signal);
    const outgoing = { method, path: url, headers, body, signal };
    const send = (one: Request) => upstream.send(one, as);
    const reply = await (interceptor && info && tap
      ? interceptor.answer({ info, request: outgoing, tap, send })
      : send(outgoing));
    if (!reply) return void response.destroy();
    response.writeHead(reply.status, responseHeaders(reply.headers));
    // A watch's first event may be long in coming, and the client waits for the headers.
    if (reply.headers["content-length"] === undefined) response.flushHeaders();
    tap?.onHeaders(reply.status, reply.headers);
    for await (const chunk of reply.body) {
      const hasRoom = response.write(chunk);
      tap?.onData(chunk);
      if (!hasRoom) await once(response, "drain", { signal });
    }
    response.end();
    tap?.onEnd();
  } catch (error) {
    if (error instanceof ApiError) {
      const text = refuse(error, tap);
      response.writeHead(error.status, { "content-type": "application/json" }).end(text);
      return;
    }
    // The controller meets the broken connection that it would have met without us.
    if (!signal.aborted) tap?.onEnd(messageOf(error));
    response.destroy();
  } finally {
    onEnded?.();
  }
}

function refuse(error: ApiError, tap: Tap | undefined): string {
  const text = stringifyJson(error.reply ?? null);
  tap?.onHeaders(error.status, {});
  tap?.onData(Buffer.from(text));
  tap?.onEnd();
  return text;
}

async function readBody(request: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= maxBodyBytes) chunks.push(chunk);
  }
  if (size <= maxBodyBytes) return size > 0 || request.method !== "GET" ? Buffer.concat(chunks) : undefined;
  const message = `seatrial's proxy takes requests of up to ${maxBodyBytes / 2 ** 20} MiB`;
  throw new ApiError(413, { kind: "Status", apiVersion: "v1", status: "Failure", code: 413, message });
}

/** For exec, attach and port-forward, over WebSocket or SPDY. After the switch, bytes pass unread. */
export async function forwardUpgrade(
  request: IncomingMessage,
  socket: Duplex,
  upstream: Upstream,
  observer: TrafficObserver,
  interceptor?: Interceptor,
): Promise<void> {
  const info = requestInfoOf(request.method ?? "GET", request.url ?? "/");
  const gone = new AbortController();
  socket.once("close", () => gone.abort());
  if (info) info.kind = await interceptor?.admit(info, gone.signal).catch(() => undefined);
  const tap = info && observer.tap(info);
  const writeHead = ({ statusCode = 0, statusMessage, headers, rawHeaders }: IncomingMessage) => {
    const lines = rawHeaders.flatMap((name, i) => (i % 2 === 0 ? `${name}: ${rawHeaders[i + 1]}\r\n` : []));
    const kept = statusCode === 101 ? lines : lines.filter((line) => !/^(transfer-encoding|connection):/i.test(line));
    const closing = statusCode === 101 ? "" : "Connection: close\r\n";
    socket.write(`HTTP/1.1 ${statusCode} ${statusMessage}\r\n${kept.join("")}${closing}\r\n`, "latin1");
    tap?.onHeaders(statusCode, headers);
  };
  try {
    const as = impersonationOf(request);
    await upstream.authorize(as, gone.signal);
    const outgoing = await upstream.upgrade(request, requestHeaders(request), as, gone.signal);
    if (gone.signal.aborted) outgoing.destroy();
    gone.signal.addEventListener("abort", () => outgoing.destroy());
    outgoing
      .on("error", () => socket.destroy())
      .on("response", (refusal) => {
        writeHead(refusal);
        refusal.on("error", () => socket.destroy()).pipe(socket);
        refusal.on("data", (chunk) => tap?.onData(chunk)).on("end", () => tap?.onEnd());
      })
      .on("upgrade", (accepted, server, head) => {
        writeHead(accepted);
        tap?.onEnd();
        socket.write(head);
        gone.signal.addEventListener("abort", () => server.destroy());
        server.on("error", () => socket.destroy());
        server.pipe(socket).pipe(server);
      });
  } catch (error) {
    if (!(error instanceof ApiError)) return void socket.destroy();
    const text = refuse(error, tap);
    socket.end(`HTTP/1.1 403 Forbidden\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n${text}`);
  }
}
