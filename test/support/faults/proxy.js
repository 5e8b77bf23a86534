// A loopback proxy in front of an API server, which notes each request and lets rules spoil it.
//
// A rule takes a request, `{ method, path, query, headers, isWatch, body }`, and gives a fault or nothing. The first
// fault given handles the request. A fault takes `{ response, send, forward }`: `send()` gives the server's reply, and
// `forward(...transforms)` also passes it on.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createSecureServer } from "node:http2";
import { Agent, request as httpsRequest } from "node:https";
import { Readable } from "node:stream";
import { buffer, json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext } from "node:tls";

const jsonType = { "content-type": "application/json" };
const statusBody = (code, message) => ({ apiVersion: "v1", kind: "Status", status: "Failure", code, message });

export const answer =
  (status, body, headers = jsonType) =>
  ({ response }) =>
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));

const reset = ({ response }) => response.destroy();

/** The server carries the request out, and after `ms` the client gets what `fault` gives. */
const afterLanding =
  (fault, ms = 0) =>
  async (exchange) => {
    await buffer(await exchange.send());
    await sleep(ms);
    return fault(exchange);
  };

export const faults = {
  refuse: (status, headers, message = `injected ${status}`) =>
    answer(status, statusBody(status, message), { ...jsonType, ...headers }),
  /** The server never gets the request. */
  reset,
  afterLanding,
  /** The server carries the request out, and the client never hears of it. */
  loseReply: afterLanding(reset),
  /** Sends the request on only once `ready()` resolves. */
  holdUntil:
    (ready) =>
    async ({ forward }) => {
      await ready();
      await forward();
    },
  /** Passes on what `edit` makes of the server's JSON. */
  rewrite: (edit) => async (exchange) => {
    const reply = await exchange.send();
    const body = await json(reply);
    return answer(reply.statusCode, reply.statusCode === 200 ? edit(body) : body)(exchange);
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
  /** A watch that works for so long, and then breaks. */
  cutWatch:
    (ms) =>
    ({ response, forward }) =>
      Promise.all([forward(), sleep(ms).then(() => response.destroy())]),
  /** A watch whose events each come so much later. */
  delayEvents:
    (ms) =>
    ({ forward }) =>
      forward(async function* (chunks) {
        for await (const chunk of chunks) yield await sleep(ms, chunk);
      }),
  expireWatch: answer(200, `${JSON.stringify({ type: "ERROR", object: statusBody(410, "too old") })}\n`),
};

/** A rule that gives the fault to the first `times` requests that match. */
export function when(matches, fault, times = Infinity) {
  let left = times;
  return (request) => (matches(request) && left-- > 0 ? fault : undefined);
}

// HTTP/2 has headers that HTTP/1.1 cannot carry, and the other way round.
const endToEnd = (headers) =>
  Object.fromEntries(
    Object.entries(headers).filter(
      ([name]) => !/^(:.*|host|authorization|connection|keep-alive|transfer-encoding)$/.test(name),
    ),
  );

/**
 * `upstream` is options for `https.request`. With `tls`, `{ key, cert, ca }`, it speaks HTTP/2 as a real server does.
 * `rules` may be changed while it runs. Each entry of `requests` has the time `at`, its `fault` if any, and for a write
 * that the server answered, `landed: { status, body }`.
 */
export async function startProxy(upstream, rules = [], tls = undefined) {
  // Each watch takes a connection, and reading the keys again for each would cost more than all else.
  const agent = new Agent({ keepAlive: true, secureContext: createSecureContext(upstream) });
  // The proxy signs in by itself, so only those who were told this path may use it.
  const prefix = `/${randomUUID()}`;
  const requests = [];

  async function handle(incoming, response) {
    if (!incoming.url.startsWith(`${prefix}/`)) return response.writeHead(404).end();
    const { method, headers } = incoming;
    const target = incoming.url.slice(prefix.length);
    const { pathname: path, searchParams: query } = new URL(target, "http://proxy");
    const body = await buffer(incoming);
    const isWatch = query.has("watch");
    const request = { method, path, query, headers, isWatch, body: String(body), at: performance.now() };
    for (const rule of rules) request.fault ??= rule(request);
    requests.push(request);

    const send = async () => {
      const passed = { ...endToEnd(headers), ...upstream.headers };
      const sent = httpsRequest({ ...upstream, agent, method, path: target, headers: passed }).end(body);
      sent.on("error", () => response.destroy());
      if (isWatch) response.on("close", () => sent.destroy());
      const reply = (await once(sent, "response"))[0].on("error", () => {});
      if (method === "GET") return reply;
      const whole = await buffer(reply);
      request.landed = { status: reply.statusCode, body: String(whole) };
      return Object.assign(Readable.from([whole]), { statusCode: reply.statusCode, headers: reply.headers });
    };
    const forward = async (...transforms) => {
      const reply = await send();
      response.writeHead(reply.statusCode, endToEnd(reply.headers)).flushHeaders();
      await pipeline(reply, ...transforms, response);
    };
    return request.fault ? request.fault({ response, send, forward }) : forward();
  }

  const listener = (incoming, response) => handle(incoming, response).catch(() => response.destroy());
  const server = tls
    ? createSecureServer({ key: tls.key, cert: tls.cert, allowHTTP1: true }, listener)
    : createServer(listener);
  // Closing an idle connection could race a write, which would be a fault that no rule asked for.
  server.keepAliveTimeout = 0;
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cluster = {
    server: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}${prefix}`,
    ...(tls && { "certificate-authority-data": Buffer.from(tls.ca).toString("base64") }),
  };
  const cutConnections = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    rules,
    requests,
    kubeconfig: {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "proxy",
      contexts: [{ name: "proxy", context: { cluster: "proxy", user: "proxy" } }],
      clusters: [{ name: "proxy", cluster }],
      users: [{ name: "proxy", user: {} }],
    },
    cutConnections,
    close() {
      server.close();
      cutConnections();
      agent.destroy();
    },
  };
}
