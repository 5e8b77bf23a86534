// The kubelet's HTTPS endpoint, which the API server calls for logs.

import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { refusalText } from "../../../data/simulated.ts";
import { messageOf } from "../../../util/errors.ts";
import type { KeyAndCertificate } from "../../pki.ts";
import { loopback } from "../../ports.ts";
import type { ContainerStatus, Pod } from "../objects.ts";
import type { Refusals } from "../refusals.ts";
import { containersOf, runOf } from "./containers.ts";
import type { Log, LogLine } from "./log.ts";
import type { SimulatedRuntime } from "./simulated-runtime.ts";

/** The authority has signed for one client alone, the API server. */
export type EndpointKeys = KeyAndCertificate & { authority: string };

export interface EndpointOptions {
  keys: EndpointKeys;
  runtime: Pick<SimulatedRuntime, "log">;
  refusals: Refusals;
  /** Rejects with the reason if the pod's node cannot answer. */
  findPod(name: string, namespace: string): Promise<Pod | undefined>;
  signal: AbortSignal;
}

/** Gives the port. */
export async function serveEndpoint(options: EndpointOptions): Promise<number> {
  const { authority, certificate, key } = options.keys;
  const tls = { ca: authority, cert: certificate, key, requestCert: true, rejectUnauthorized: true };
  const server = createServer(tls, (request, response) => {
    response.setHeader("content-type", "text/plain");
    // The API server passes on the text of a 400, and hides that of most other refusals.
    answer(request, response, options).catch((error) => response.writeHead(400).end(messageOf(error)));
  });
  await once(server.listen({ port: 0, host: loopback, signal: options.signal }), "listening");
  options.signal.addEventListener("abort", () => server.closeAllConnections());
  return (server.address() as AddressInfo).port;
}

async function answer(request: IncomingMessage, response: ServerResponse, options: EndpointOptions): Promise<void> {
  const { pathname, searchParams: query } = new URL(request.url ?? "", "https://kubelet");
  const [, route = "", namespace = "", name = "", container] = pathname.split("/");

  if (route !== "containerLogs") {
    const stream = { exec: "exec", attach: "attach", portForward: "port-forward" }[route];
    const message = `${stream ?? pathname} ${refusalText}`;
    if (stream) await options.refusals.add({ namespace, pod: name, what: stream, message });
    // Plain text that happens to be valid YAML would be read as an empty Status.
    const status = { apiVersion: "v1", kind: "Status", status: "Failure", reason: "BadRequest", code: 400, message };
    response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify(status));
    return;
  }
  const pod = await options.findPod(name, namespace);
  const member = pod && containersOf(pod).find(({ spec }) => spec.name === container);
  if (!member) throw new Error(`container "${container}" in pod "${name}" is not available`);
  const { attempt, startedAt } = chooseRun(member.status, query.get("previous") === "true", name);
  const isLive = !!member.status.state.running && attempt === member.status.restartCount;
  sendLog(options.runtime.log(runOf(member, attempt, startedAt)), query, isLive, response);
}

function chooseRun({ name, state, lastState, restartCount }: ContainerStatus, wantsPrevious: boolean, pod: string) {
  const current = state.running ?? state.terminated;
  if (current && !wantsPrevious) return { attempt: restartCount, startedAt: current.startedAt };
  // The count goes up only when the next run starts.
  const last = lastState.terminated;
  if (last) return { attempt: current ? restartCount - 1 : restartCount, startedAt: last.startedAt };
  if (wantsPrevious) throw new Error(`previous terminated container "${name}" in pod "${pod}" not found`);
  const reasons: Record<string, string> = {
    ErrImagePull: "image can't be pulled",
    ImagePullBackOff: "trying and failing to pull image",
  };
  const reason = state.waiting?.reason ?? "";
  throw new Error(`container "${name}" in pod "${pod}" is waiting to start: ${reasons[reason] ?? reason}`);
}

function sendLog(log: Log, query: URLSearchParams, isLive: boolean, response: ServerResponse): void {
  const number = (key: string) => Number(query.get(key) ?? Infinity);
  const since = Date.parse(query.get("sinceTime") ?? "") || Date.now() - number("sinceSeconds") * 1000;
  let room = number("limitBytes");
  const finish = () => {
    log.off("line", send).off("end", finish);
    response.end();
  };
  const send = ({ at, text }: LogLine) => {
    if (at < since || response.writableEnded) return;
    const time = query.get("timestamps") === "true" ? new Date(at).toISOString().replace("Z", "000000Z ") : "";
    const bytes = Buffer.from(`${time}${text}\n`).subarray(0, room);
    room -= bytes.length;
    response.write(bytes);
    if (room <= 0) finish();
  };
  response.writeHead(200).flushHeaders();
  if (query.get("follow") === "true" && isLive && !log.hasEnded && !response.destroyed) {
    log.on("line", send).on("end", finish);
    response.on("close", finish);
  } else {
    queueMicrotask(finish);
  }
  for (const line of log.lines.slice(Math.max(log.lines.length - number("tailLines"), 0))) send(line);
}
