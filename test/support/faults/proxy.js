// A loopback proxy in front of an API server, which notes each request and lets rules spoil it.
//
// A rule takes a request, `{ method, path, query, headers, isWatch, body }`, and gives a fault or nothing. The first
// fault given handles the request. A fault takes `{ response, send, forward }`: `send()` gives the server's reply, and
// `forward(transform)` also passes it on.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect, createSecureServer } from "node:http2";
import { Readable } from "node:stream";
import { buffer, json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";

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

// The least that a server allows is 100.
const maxStreams = 90;

/** HTTP/2, since a connection for each watch would cost more than all else that the proxy does. */
function wayTo({ hostname, port, ca, cert, key }) {
  const streams = new Map();
  return {
    request(headers, body) {
      let session = [...streams].find(([one, open]) => open < maxStreams && !one.closed && !one.destroyed)?.[0];
      session ??= connect(`https://${hostname}:${port}`, { ca, cert, key }).on("error", () => {});
      const count = (change) => streams.set(session, (streams.get(session) ?? 0) + change);
      count(1);
      const stream = session.request(headers, { endStream: body.length === 0 }).on("close", () => count(-1));
      return body.length === 0 ? stream : stream.end(body);
    },
    close() {
      for (const session of streams.keys()) session.destroy();
    },
  };
}

/**
 * `upstream` is options for `https.request`. With `tls`, `{ key, cert, ca }`, it speaks HTTP/2 as a real server does.
 * `rules` may be changed while it runs. Each entry of `requests` has the time `at`, its `fault` if any, and for a write
 * that the server answered, `landed: { status, body }`.
 */
export async function startProxy(upstream, rules = [], tls = undefined) {
  const way = wayTo(upstream);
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
      const sent = way.request({ ...endToEnd(headers), ...upstream.headers, ":method": method, ":path": target }, body);
      sent.on("error", () => {}).on("close", () => sent.rstCode !== 0 && response.destroy());
      if (isWatch) response.on("close", () => sent.destroy());
      const [received] = await once(sent, "response");
      const head = { statusCode: received[":status"], headers: received };
      if (method === "GET") return Object.assign(sent, head);
      const whole = await buffer(sent);
      request.landed = { status: head.statusCode, body: String(whole) };
      return Object.assign(Readable.from([whole]), head);
    };
    const forward = async (transform) => {
      const reply = await send();
      response.writeHead(reply.statusCode, endToEnd(reply.headers)).flushHeaders();
      if (transform) await pipeline(reply, transform, response);
      else reply.pipe(response);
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
  for (const event of ["secureConnection", "connection"])
    server.on(event, (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cluster = {
    server: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}${prefix}`,
    ...(tls && { "certificate-authority-data": Buffer.from(tls.ca).toString("base64") }),
  };
  const cutConnections = () => {
    for (const socket of [...sockets].reverse()) socket.destroy();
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
      way.close();
    },
  };
}
