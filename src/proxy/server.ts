// A loopback stand-in for the API server that serves one controller, and tells what passes through.

import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { createServer, type Server } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import type { Access } from "../kube/connection/access.ts";
import { createAuthority } from "../local/pki.ts";
import { loopback } from "../local/ports.ts";
import { sharedController } from "../util/time.ts";
import { type ExecHandler, serveExec } from "./exec/serve.ts";
import { forward, forwardUpgrade } from "./forward.ts";
import type { Interceptor } from "./interceptor.ts";
import { TrafficObserver } from "./observer.ts";
import type { TrafficListener } from "./traffic.ts";
import { Upstream } from "./upstream.ts";

export interface ApiProxy {
  /** For the controller. Nothing else knows its token. */
  access: Access;
  close(): Promise<void>;
}

const unauthorized = JSON.stringify({
  ...{ kind: "Status", apiVersion: "v1", status: "Failure" },
  ...{ message: "Unauthorized", reason: "Unauthorized", code: 401 },
});

/** It speaks TLS, because client-go sends no token without it. `onCredential` gets each secret that it uses. */
export async function startProxy(
  target: Access,
  listeners: TrafficListener[],
  onCredential: (value: string) => void,
  interceptor?: Interceptor,
  onExec?: ExecHandler,
): Promise<ApiProxy> {
  const authority = await createAuthority("seatrial-proxy");
  const { key, certificate: cert } = await authority.issueServer([loopback, "localhost"]);
  const token = randomBytes(24).toString("hex");
  onCredential(token);
  const expected = Buffer.from(`bearer ${token}`);
  const isOurs = ({ headers }: IncomingMessage) => {
    const given = Buffer.from(headers.authorization?.toLowerCase() ?? "");
    return given.length === expected.length && timingSafeEqual(given, expected);
  };
  const closing = sharedController();
  const upstream = new Upstream(target, closing.signal, onCredential);
  const observer = new TrafficObserver(listeners);
  const sockets = new Set<Socket>();
  // No timeouts: closing an idle connection could race with a write, which its client would not repeat.
  const limits = { keepAliveTimeout: 0, requestTimeout: 0, headersTimeout: 0, maxHeaderSize: 2 ** 20 };
  const server: Server = createServer({ key, cert, noDelay: true, ...limits })
    .on("connection", (socket: Socket) => sockets.add(socket.once("close", () => sockets.delete(socket))))
    .on("request", (request, response) => {
      if (isOurs(request)) void forward(request, response, upstream, observer, interceptor);
      else response.writeHead(401, { "content-type": "application/json", connection: "close" }).end(unauthorized);
    })
    .on("upgrade", async (request, socket, head) => {
      socket.on("error", () => socket.destroy()).unshift(head);
      if (isOurs(request) && onExec && (await serveExec(request, socket, upstream, observer, onExec))) return;
      if (isOurs(request)) void forwardUpgrade(request, socket, upstream, observer, interceptor);
      else socket.end("HTTP/1.1 401 Unauthorized\r\nConnection: close\r\n\r\n");
    });
  await once(server.listen(0, loopback), "listening");
  const address = `https://${loopback}:${(server.address() as AddressInfo).port}`;
  const cluster = { server: address, "certificate-authority-data": btoa(authority.certificate) };
  return {
    access: { context: target.context, server: address, cluster, user: { token } },
    async close() {
      closing.abort(new Error("the proxy has stopped"));
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
}
