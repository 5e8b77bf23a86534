// A loopback proxy in front of a shared cluster, which notes each request and lets rules spoil it.
//
// A rule takes a request, `{ method, path, query, isWatch, body }`, and gives a fault or nothing. The first fault
// given handles the request. A fault takes `{ response, send, forward }`: `send()` gives the server's reply, and
// `forward()` also passes it on.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { Agent, request as httpsRequest } from "node:https";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { adminOptions } from "./api.js";

const jsonType = { "content-type": "application/json" };
const statusBody = (code, message) => ({ apiVersion: "v1", kind: "Status", status: "Failure", code, message });

export const answer =
  (status, body, headers = jsonType) =>
  ({ response }) =>
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));

export const faults = {
  refuse: (status, headers) => answer(status, statusBody(status, `injected ${status}`), { ...jsonType, ...headers }),
  /** The server never gets the request. */
  reset: ({ response }) => response.destroy(),
  /** The server carries the request out, and the client never hears of it. */
  loseReply: async ({ response, send }) => {
    await buffer(await send());
    response.destroy();
  },
  /** Sends the request on only once `ready()` resolves. */
  holdUntil:
    (ready) =>
    async ({ forward }) => {
      await ready();
      await forward();
    },
  /** A watch that opens and never says anything. */
  stallWatch: ({ response }) => response.writeHead(200, jsonType).flushHeaders(),
  /** A watch that ends cleanly and at once. */
  endWatch: answer(200, ""),
  /** A watch that breaks halfway through its first event. */
  dropWatch: async ({ response, send }) => {
    response.writeHead(200, jsonType).flushHeaders();
    const [chunk] = await once(await send(), "data");
    response.write(chunk.subarray(0, chunk.length / 2), () => response.destroy());
  },
  expireWatch: answer(200, `${JSON.stringify({ type: "ERROR", object: statusBody(410, "too old") })}\n`),
};

/** A rule that gives the fault to the first `times` requests that match. */
export function when(matches, fault, times = Infinity) {
  let left = times;
  return (request) => (matches(request) && left-- > 0 ? fault : undefined);
}

/** `rules` may be changed while it runs. Each entry of `requests` has the time `at`, and its `fault` if any. */
export async function startFaultProxy(cluster, rules = []) {
  const agent = new Agent({ keepAlive: true });
  const upstream = { ...adminOptions(cluster), agent };
  // The proxy signs in as the administrator, so only those who were told this path may use it.
  const prefix = `/${randomUUID()}`;
  const requests = [];

  async function handle(incoming, response) {
    if (!incoming.url.startsWith(`${prefix}/`)) return response.writeHead(404).end();
    const { method, headers } = incoming;
    const target = incoming.url.slice(prefix.length);
    const { pathname: path, searchParams: query } = new URL(target, "http://proxy");
    const body = await buffer(incoming);
    const request = { method, path, query, isWatch: query.has("watch"), body: String(body), at: performance.now() };
    for (const rule of rules) request.fault ??= rule(request);
    requests.push(request);

    const send = async () => {
      const { host: _host, ...passed } = headers;
      const sent = httpsRequest({ ...upstream, method, path: target, headers: passed }).end(body);
      sent.on("error", () => response.destroy());
      if (request.isWatch) response.on("close", () => sent.destroy());
      return (await once(sent, "response"))[0].on("error", () => {});
    };
    const forward = async () => {
      const reply = await send();
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      await pipeline(reply, response);
    };
    return request.fault ? request.fault({ response, send, forward }) : forward();
  }

  const server = createServer((incoming, response) => handle(incoming, response).catch(() => response.destroy()));
  // Closing an idle connection could race a write, which would be a fault that no rule asked for.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    rules,
    requests,
    kubeconfig: {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "proxy",
      contexts: [{ name: "proxy", context: { cluster: "proxy", user: "proxy" } }],
      clusters: [{ name: "proxy", cluster: { server: `http://127.0.0.1:${server.address().port}${prefix}` } }],
      users: [{ name: "proxy", user: {} }],
    },
    close() {
      server.close();
      server.closeAllConnections();
      agent.destroy();
    },
  };
}
