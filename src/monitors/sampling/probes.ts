// One request that tests whether a target is up, on a new or a reused connection. It is never retried.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { finished } from "node:stream/promises";
import type { Access } from "../../kube/connection/access.ts";
import { pathPrefixOf } from "../../kube/connection/address.ts";
import { userAgent } from "../../kube/connection/connection.ts";
import type { Credentials } from "../../kube/connection/credentials.ts";
import { Dialer } from "../../kube/connection/dialer.ts";
import { Exchange } from "../../kube/connection/exchange.ts";
import { Pool } from "../../kube/connection/pool.ts";
import type { AvailabilityProbe } from "./sampler.ts";

export const connections = ["new", "reused"] as const;
export type ConnectionUse = (typeof connections)[number];

const limits = { connectMs: 10_000, pingMs: 10_000 };
const maxBodySearched = 2 ** 20;

export function apiProbe(
  access: Access,
  credentials: Credentials,
  use: ConnectionUse,
  ended: AbortSignal,
): AvailabilityProbe {
  const path = `${pathPrefixOf(new URL(access.cluster.server))}/api/v1/namespaces/default`;
  let route: { certificate?: string; dialer: Dialer; kept: Pool } | undefined;
  ended.addEventListener("abort", () => route?.kept.retire());
  return async (signal) => {
    const { certificate, headers } = await credentials.current();
    if (!route || route.certificate !== certificate?.cert) {
      const dialer = new Dialer(access.cluster, certificate);
      route?.kept.retire();
      route = { certificate: certificate?.cert, dialer, kept: new Pool(dialer, limits, ended) };
    }
    const pool = use === "reused" ? route.kept : new Pool(route.dialer, limits, signal);
    const message = { method: "GET", path, headers: { "user-agent": userAgent, ...headers } };
    const exchange = new Exchange(access.server, message, signal);
    try {
      pool.send(exchange);
      const { status, body } = await exchange.reply;
      await finished(body.resume());
      // A server that refuses this user is up.
      if (status >= 500 || status === 429) throw new Error(`it answered ${status}`);
    } finally {
      if (use === "new") pool.retire();
    }
  };
}

export function urlProbe(
  { url, contains, insecure }: { url: URL; contains?: string; insecure?: boolean },
  use: ConnectionUse,
  ended: AbortSignal,
): AvailabilityProbe {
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
