// One request that says whether a target is up, on a connection that is either new or kept. None is tried twice.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { finished } from "node:stream/promises";
import type { Access } from "../../kube/connection/access.ts";
import { TransportError } from "../../kube/connection/connection.ts";
import type { Credentials, Identity } from "../../kube/connection/credentials.ts";
import { Transport, userAgent } from "../../kube/connection/transport.ts";
import type { Probe } from "./sampler.ts";

export const connections = ["new", "reused"] as const;
export type ConnectionUse = (typeof connections)[number];

const maxBodySearched = 2 ** 20;

/** It never waits for a renewal, which is no outage. Until one ends, it uses the expired identity. */
export function apiProbe(
  access: Access,
  credentials: Credentials,
  first: Identity,
  use: ConnectionUse,
  ended: AbortSignal,
): Probe {
  const transport = new Transport(access, ended);
  let latest = first;
  return async (signal) => {
    const current = credentials.current();
    if (current instanceof Promise) current.then((renewed) => (latest = renewed)).catch(() => {});
    else latest = current;
    const identity = latest;
    const request = { method: "GET", path: "/api/v1/namespaces/default", signal };
    const reply = await transport.send(request, identity, use === "new").catch((error) => {
      // A gateway may refuse an expired certificate in the handshake.
      if (!(error instanceof TransportError && error.permanent && identity.expiresAt <= Date.now())) throw error;
    });
    if (!reply) return;
    const { status, body } = reply;
    await finished(body.resume());
    // A server that refuses this user is up.
    if (status >= 500 || status === 429) throw new Error(`it answered ${status}`);
  };
}

export function urlProbe(
  { url, contains, insecure }: { url: URL; contains?: string; insecure?: boolean },
  use: ConnectionUse,
  ended: AbortSignal,
): Probe {
  const { Agent, get } = url.protocol === "https:" ? https : http;
  const agent = new Agent({ keepAlive: use === "reused", rejectUnauthorized: !insecure });
  ended.addEventListener("abort", () => agent.destroy());
  return async (signal) => {
    const request = get(url, { agent, signal, headers: { "user-agent": userAgent } }).on("error", () => {});
    const [reply] = (await once(request, "response")) as [IncomingMessage];
    let body = "";
    for await (const chunk of reply.setEncoding("utf8")) if (body.length < maxBodySearched) body += chunk;
    const status = reply.statusCode ?? 0;
    if (status < 200 || status > 399) throw new Error(`it answered ${status}`);
    if (contains !== undefined && !body.includes(contains)) throw new Error("its answer lacks the expected text");
  };
}
