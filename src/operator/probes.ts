// When a controller is ready. A probe rejects with what is still missing.
import { once } from "node:events";
import { get as getHttp, type IncomingMessage } from "node:http";
import { get as getHttps } from "node:https";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { getString, type JsonMap } from "../data/json.ts";
import { formatQuery } from "../data/objects.ts";
import type { Client } from "../kube/client.ts";
import { retry } from "../kube/retry.ts";
import { loopback } from "../local/ports.ts";
import type { Readiness } from "../plan/controllers.ts";
import { messageOf, UserError } from "../util/errors.ts";
import { unlessAborted } from "../util/time.ts";
import type { OperatorContext } from "./context.ts";
import type { ControllerLog } from "./log.ts";

export interface Probe {
  /** What is waited for. */
  goal: string;
  check(signal: AbortSignal): Promise<void>;
}

/** Called before the controller starts, since two of them compare with how things were. */
export async function probesFor(ready: Readiness, log: ControllerLog, context: OperatorContext, signal: AbortSignal) {
  const { client, network } = context;
  // A published port accepts connections before the controller does, so an isolated one is asked from within.
  const dial: Dial = network ? (port, host) => network.namespace.connect(port, host) : dialHere;
  const probes: Probe[] = [];
  if (ready.log !== undefined) probes.push(await logProbe(ready.log, log));
  if (ready.port) probes.push(portProbe(ready.port, dial));
  if (ready.url) probes.push(urlProbe(ready.url, dial));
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

type Dial = (port: number, host: string, signal: AbortSignal) => Promise<Socket>;

const dialHere: Dial = async (port, host, signal) => {
  const socket = connect({ port, host, signal });
  await once(socket, "connect");
  return socket;
};

function portProbe(port: number, dial: Dial): Probe {
  return {
    goal: `port ${port} to accept a connection`,
    async check(signal) {
      (await unlessAborted(dial(port, loopback, signal), signal)).destroy();
    },
  };
}

function urlProbe(url: URL, dial: Dial): Probe {
  const isSecure = url.protocol === "https:";
  const host = url.hostname.replace(/^\[|\]$/g, "");
  return {
    goal: `${url.origin}${url.pathname} to answer`,
    async check(signal) {
      const socket = await unlessAborted(dial(Number(url.port) || (isSecure ? 443 : 80), host, signal), signal);
      // As for the kubelet's probes, any certificate will do.
      const tls = { socket, servername: isIP(host) ? undefined : host, rejectUnauthorized: false };
      const createConnection = () => (isSecure ? connectTls(tls) : socket);
      const options = { createConnection, defaultPort: isSecure ? 443 : 80 };
      const request = (isSecure ? getHttps : getHttp)(url, options).on("error", () => {});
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
