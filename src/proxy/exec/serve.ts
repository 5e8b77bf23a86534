// Stands in for a simulated node when a controller runs a command in a pod. Only controllers come through the proxy,
// so a test's own exec still reaches the node, and is refused there.
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { ApiError } from "../../kube/errors.ts";
import { impersonationOf } from "../headers.ts";
import type { TrafficObserver } from "../observer.ts";
import { requestInfoOf } from "../request-info.ts";
import type { Upstream } from "../upstream.ts";
import { type ExecRequest, type ExecResult, execRequestOf } from "./command.ts";
import { answerOverSpdy, speaksSpdy } from "./spdy.ts";

/** Gives the result, or why there is none. Gives nothing for a pod whose node is real. */
export type ExecHandler = (
  request: ExecRequest,
  signal: AbortSignal,
) => Promise<ExecResult | { refusal: string } | undefined>;

/** Says whether it has dealt with the request. If not, the request is for the API server to serve or refuse. */
export async function serveExec(
  incoming: IncomingMessage,
  socket: Duplex,
  upstream: Upstream,
  observer: TrafficObserver,
  handle: ExecHandler,
): Promise<boolean> {
  const info = requestInfoOf(incoming.method ?? "GET", incoming.url ?? "/");
  const request = info && execRequestOf(info);
  if (!request) return false;
  const gone = new AbortController();
  socket.once("close", () => gone.abort());
  const tap = observer.tap(info);
  try {
    const { answerOverWebSocket, speaksWebSocket } = await import("./websocket.ts");
    if (!speaksSpdy(incoming) && !speaksWebSocket(incoming)) return false;
    const outcome = (await isAllowed(incoming, upstream, gone.signal)) && (await handle(request, gone.signal));
    if (!outcome) return false;
    if ("refusal" in outcome) {
      const status = { kind: "Status", apiVersion: "v1", status: "Failure", reason: "BadRequest", code: 400 };
      const body = Buffer.from(JSON.stringify({ ...status, message: outcome.refusal }));
      const headers = `Content-Type: application/json\r\nContent-Length: ${body.length}\r\nConnection: close`;
      socket.end(`HTTP/1.1 400 Bad Request\r\n${headers}\r\n\r\n${body}`);
      tap.onHeaders(400, {});
      tap.onData(body);
    } else {
      if (speaksSpdy(incoming)) answerOverSpdy(socket, request, outcome);
      else answerOverWebSocket(incoming, socket, request, outcome);
      tap.onHeaders(101, {});
    }
    tap.onEnd();
  } catch (error) {
    if (error instanceof ApiError) return false;
    socket.destroy();
  }
  return true;
}

/**
 * Sends the request without its upgrade. The server objects to that last of all, after authorization and admission,
 * and after it has found the pod, its container and its node.
 */
async function isAllowed(incoming: IncomingMessage, upstream: Upstream, signal: AbortSignal): Promise<boolean> {
  const as = impersonationOf(incoming);
  await upstream.authorize(as, signal);
  const reply = await upstream.send({ method: incoming.method ?? "GET", path: incoming.url ?? "/", signal }, as);
  return new ApiError(reply.status, await text(reply.body)).message.endsWith("Upgrade request required");
}
