// One request that tests whether a target is up, on a new or a reused connection. It is never retried.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import { finished } from "node:stream/promises";
import { connect as connectTls } from "node:tls";
import type { Access } from "../../kube/connection/access.ts";
import { TransportError } from "../../kube/connection/connection.ts";
import type { Credentials } from "../../kube/connection/credentials.ts";
import { connectTcp } from "../../kube/connection/tcp.ts";
import { createTransport, userAgent } from "../../kube/connection/transport.ts";
import type { AvailabilityProbe } from "./sampler.ts";

export const connections = ["new", "reused"] as const;
export type ConnectionUse = (typeof connections)[number];

const maxBodySearched = 2 ** 20;

export function apiProbe(
  access: Access,
  credentials: Credentials,
  use: ConnectionUse,
  ended: AbortSignal,
): AvailabilityProbe {
  const send = createTransport(access, ended);
  return async (signal) => {
    // A slow renewal is no outage, so an expired identity serves until it ends.
    const identity = await credentials.latest();
    try {
      const request = { method: "GET", path: "/api/v1/namespaces/default", signal };
      const { status, body } = await send(request, identity, use === "new");
      await finished(body.resume());
      // A server that refuses this user is up.
      if (status >= 500 || status === 429) throw new Error(`it answered ${status}`);
    } catch (error) {
      // So is a gateway that refuses an expired certificate in the handshake.
      if (!(error instanceof TransportError && error.permanent && identity.expiresAt <= Date.now())) throw error;
    }
  };
}

/** A request's options, as its agent gets them. Node leaves `signal` out. */
interface DialOptions {
  host: string;
  port: string | number;
  servername?: string;
  dialSignal: AbortSignal;
}

export function urlProbe(
  { url, contains, insecure }: { url: URL; contains?: string; insecure?: boolean },
  use: ConnectionUse,
  ended: AbortSignal,
): AvailabilityProbe {
  const { Agent, get } = url.protocol === "https:" ? https : http;
  const agent = new Agent({ keepAlive: use === "reused" });
  ended.addEventListener("abort", () => agent.destroy());
  // Node's own dialer drops a slow address, which would count as an outage.
  const createConnection = (options: DialOptions, done: (error: unknown, socket?: Socket) => void) => {
    const { host, port, servername, dialSignal } = options;
    const secure = (socket: Socket) =>
      url.protocol === "https:" ? connectTls({ socket, host, servername, rejectUnauthorized: !insecure }) : socket;
    connectTcp(host, Number(port), dialSignal).then((socket) => done(null, secure(socket)), done);
  };
  Object.assign(agent, { createConnection });
  return async (signal) => {
    const options = { agent, signal, dialSignal: signal, headers: { "user-agent": userAgent } };
    const request = get(url, options).on("error", () => {});
    const [reply] = (await once(request, "response")) as [IncomingMessage];
    let body = "";
    for await (const chunk of reply.setEncoding("utf8")) if (body.length < maxBodySearched) body += chunk;
    const status = reply.statusCode ?? 0;
    if (status < 200 || status > 399) throw new Error(`it answered ${status}`);
    if (contains !== undefined && !body.includes(contains)) throw new Error("its answer lacks the expected text");
  };
}
