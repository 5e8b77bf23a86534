// When a controller is ready. A probe rejects with what is still missing.
import { once } from "node:events";
import { get as getHttp, type IncomingMessage } from "node:http";
import { get as getHttps } from "node:https";
import { connect } from "node:net";
import { getString, type JsonMap } from "../data/json.ts";
import { formatQuery } from "../data/objects.ts";
import type { Client } from "../kube/client.ts";
import { retry } from "../kube/retry.ts";
import { loopback } from "../local/ports.ts";
import type { Readiness } from "../plan/controllers.ts";
import { messageOf, UserError } from "../util/errors.ts";
import type { ControllerLog } from "./log.ts";

export interface Probe {
  /** What is waited for. */
  goal: string;
  check(signal: AbortSignal): Promise<void>;
}

/** Called before the controller starts, since two of them compare with how things were. */
export async function probesFor(ready: Readiness, log: ControllerLog, client: Client, signal: AbortSignal) {
  const probes: Probe[] = [];
  if (ready.log !== undefined) probes.push(await logProbe(ready.log, log));
  if (ready.port) probes.push(portProbe(ready.port));
  if (ready.url) probes.push(urlProbe(ready.url));
  if (ready.lease) probes.push(await leaseProbe(ready.lease, client, signal));
  return probes;
}

async function logProbe(pattern: string, log: ControllerLog): Promise<Probe> {
  const { RE2JS } = await import("re2js");
  let seen = false;
  try {
    const expression = RE2JS.compile(pattern);
    log.onLine = (line) => {
      seen ||= expression.matcher(line).find();
    };
  } catch (error) {
    throw new UserError(`ready.log is not a regular expression: ${messageOf(error)}`);
  }
  return {
    goal: `a line of output that matches ${pattern}`,
    async check() {
      if (!seen) throw new Error("there is none");
    },
  };
}

function portProbe(port: number): Probe {
  return {
    goal: `port ${port} to accept a connection`,
    async check(signal) {
      const socket = connect(port, loopback);
      await once(socket, "connect", { signal }).finally(() => socket.destroy());
    },
  };
}

function urlProbe(url: URL): Probe {
  const get = url.protocol === "https:" ? getHttps : getHttp;
  return {
    goal: `${url.origin}${url.pathname} to answer`,
    async check(signal) {
      // As for the kubelet's probes, any certificate will do.
      const request = get(url, { agent: false, rejectUnauthorized: false }).on("error", () => {});
      const answered = once(request, "response", { signal }).finally(() => request.destroy());
      const [{ statusCode = 0 }] = (await answered) as [IncomingMessage];
      if (statusCode < 200 || statusCode >= 400) throw new Error(`it answers ${statusCode}`);
    },
  };
}

/** A Lease that an earlier run left, or that a copy in the cluster renews, says nothing about our process. */
async function leaseProbe(lease: { name: string; namespace: string }, client: Client, signal: AbortSignal) {
  const query = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", ...lease };
  const holderOf = (object?: JsonMap) => getString(object, "spec", "holderIdentity");
  const termOf = (object?: JsonMap) => `${holderOf(object)} ${getString(object, "spec", "acquireTime")}`;
  const before = termOf(await retry(10_000, signal, (bounded) => client.get(query, bounded)));
  return {
    goal: `${formatQuery(query)} to get a new holder`,
    async check(signal: AbortSignal) {
      const current = await client.get(query, signal);
      if (!holderOf(current)) throw new Error(current ? "nobody holds it" : "there is no such Lease");
      if (termOf(current) === before) throw new Error(`${holderOf(current)} has held it since before the start`);
    },
  };
}
