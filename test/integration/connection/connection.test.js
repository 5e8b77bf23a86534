import { once } from "node:events";
import { constants } from "node:http2";
import net from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, test, vi } from "vitest";
import { TransportError } from "../../../src/kube/connection/connection.ts";
import { sleep } from "../../../src/util/time.ts";
import { version } from "../../../src/util/version.ts";
import {
  accessTo,
  failureOf,
  get,
  listen,
  open,
  post,
  protocols,
  serve,
  startRelay,
} from "../../unit/connection/support.js";

const hold = (_request, response) => response.write("first");
const isClosed = (request) => (request.stream ?? request.socket).destroyed;

describe.each(protocols)("over %s", (protocol) => {
  test("carries the request whole, under the server's path prefix, and resolves any status", async () => {
    const server = await serve(protocol, async (request, response) => {
      response.writeHead(409, { "x-seen": request.method }).end(await text(request));
    });
    const connection = server.connect({ cluster: { server: `${server.url}/k8s/clusters/c-1/` } });
    const body = "é☃".repeat(200_000);
    const reply = await connection.request({
      method: "DELETE",
      path: "/api?a=b",
      body,
      contentType: "a/b",
      accept: "c/d",
    });
    expect(reply).toMatchObject({ status: 409, headers: { "x-seen": "DELETE" } });
    expect(reply.body === body).toBe(true);
    expect(server.requests[0]).toMatchObject({
      url: "/k8s/clusters/c-1/api?a=b",
      httpVersion: protocol === "h2" ? "2.0" : "1.1",
      headers: { "user-agent": `seatrial/${version}`, "content-type": "a/b", accept: "c/d" },
    });
  });

  test("keeps one connection for requests in turn, with or without a body in the reply", async () => {
    const server = await serve(protocol, (_request, response, n) => response.writeHead(n % 2 ? 204 : 200).end());
    const connection = server.connect();
    for (const status of [204, 200, 204, 200])
      expect(await connection.request(get())).toMatchObject({ status, body: "" });
    expect(server.sockets).toHaveLength(1);
  });

  test("does not follow a redirect", async () => {
    const server = await serve(protocol, (_request, response) => response.writeHead(307, { location: "/b" }).end());
    expect((await server.connect().request(get())).status).toBe(307);
    expect(server.requests).toHaveLength(1);
  });

  test("passes on warnings with code 299", async () => {
    const warning = ['299 - "one, \\"two\\""', '199 - "other"', Buffer.from('299 - "é"').toString("latin1")];
    const server = await serve(protocol, (_request, response) => response.writeHead(200, { warning }).end());
    const warnings = [];
    await server.connect({ onWarning: (message) => warnings.push(message) }).request(get());
    expect(warnings).toEqual(['one, "two"', "é"]);
  });

  test("an abort before the reply rejects with its reason and reaches the server", async () => {
    const controller = new AbortController();
    const server = await serve(protocol, () => controller.abort("enough"));
    await expect(server.connect().request({ ...get(), signal: controller.signal })).rejects.toBe("enough");
    await expect.poll(() => isClosed(server.requests[0])).toBe(true);
  });

  test("an aborted signal sends nothing", async () => {
    const server = await serve(protocol);
    await expect(server.connect().request({ ...post(), signal: AbortSignal.abort("no") })).rejects.toBe("no");
    expect(server.sockets).toHaveLength(0);
  });

  test("aborting or destroying a stream cancels it on the server, and no other", async () => {
    const server = await serve(protocol, hold);
    const connection = server.connect();
    const controller = new AbortController();
    const aborted = await connection.stream({ ...get(), signal: controller.signal });
    const destroyed = await connection.stream(get());
    await connection.stream(get());
    const reason = new Error("enough");
    controller.abort(reason);
    destroyed.body.destroy();
    await expect(text(aborted.body)).rejects.toBe(reason);
    await expect.poll(() => server.requests.map(isClosed)).toEqual([true, true, false]);
  });

  test.each(["end", "destroy", "resetAndDestroy"])("a reply cut short by socket.%s is an error", async (cut) => {
    const server = await serve(protocol, hold);
    const relay = await startRelay(server.port);
    const connection = server.connect({ cluster: { server: server.url.replace(server.port, relay.port) } });
    const streamed = failureOf(text((await connection.stream(get())).body));
    const whole = failureOf(connection.request(post()));
    await expect.poll(() => server.requests).toHaveLength(2);
    for (const socket of relay.sockets) socket[cut]();
    expect((await streamed).message).toMatch(/^the reply from \S+ was cut short: connection closed by the other side$/);
    for (const error of await Promise.all([streamed, whole])) {
      expect(error).toBeInstanceOf(TransportError);
      expect(error).toMatchObject({ sent: true, permanent: false });
    }
  });

  test("a reader that pauses holds the server back, and still gets everything", async () => {
    const chunk = Buffer.alloc(2 ** 20);
    let written = 0;
    const server = await serve(protocol, async (request, response) => {
      if (request.url === "/other") return response.end("ok");
      for (; written < 48; written++) if (!response.write(chunk)) await once(response, "drain");
      return response.end();
    });
    const connection = server.connect();
    const { body } = await connection.stream(get());
    await sleep(150);
    expect((await connection.request(get("/other"))).body).toBe("ok");
    expect(written).toBeLessThan(48);
    let size = 0;
    for await (const part of body) size += part.length;
    expect(size).toBe(48 * chunk.length);
  });

  test("refuses a reply past the size limit", async () => {
    const server = await serve(protocol, (request, response) => response.end("x".repeat(request.url.slice(1))));
    const connection = server.connect({ limits: { replyBytes: 2 ** 20 } });
    expect((await connection.request(get(`/${2 ** 20}`))).body).toHaveLength(2 ** 20);
    const error = await failureOf(connection.request(get(`/${2 ** 20 + 1}`)));
    expect(error).toMatchObject({ message: `the reply from ${server.url} is larger than 1 MiB`, permanent: true });
  });

  test("closing fails what is open, refuses more, and leaves no socket", async () => {
    const server = await serve(protocol, (request, response) =>
      request.url === "/idle" ? response.end() : hold(request, response),
    );
    const connection = server.connect();
    const { body } = await connection.stream(get());
    await connection.request(get("/idle"));
    connection.close();
    const message = `the connection to ${server.url} was closed`;
    expect(await failureOf(text(body))).toMatchObject({ message, sent: true, permanent: true });
    expect(await failureOf(connection.request(get()))).toMatchObject({ message, sent: false, permanent: true });
    await expect.poll(() => server.sockets.every((socket) => socket.destroyed)).toBe(true);
  });

  test("holds many streams at once on one signal, past the server's limit for a connection", async () => {
    const warned = vi.spyOn(process, "emitWarning");
    const server = await serve(protocol, hold, { settings: { maxConcurrentStreams: 100 } });
    const connection = server.connect();
    const { signal } = new AbortController();
    const length = protocol === "h2" ? 300 : 30;
    await Promise.all(Array.from({ length }, () => connection.stream({ ...get(), signal })));
    expect(server.requests).toHaveLength(length);
    expect(server.sockets).toHaveLength(protocol === "h2" ? 3 : length);
    expect(warned).not.toHaveBeenCalled();
  });
});

describe("HTTP/2", () => {
  test.each(["NO_ERROR", "CANCEL", "INTERNAL_ERROR"])("a stream reset with %s is not a clean end", async (code) => {
    const server = await serve("h2", hold);
    const { body } = await server.connect().stream(get());
    const { stream } = server.requests[0];
    // `close` would end the stream properly first.
    stream.end = () => {};
    stream.close(constants[`NGHTTP2_${code}`]);
    stream.destroy();
    expect((await failureOf(text(body))).message).toMatch(/cut short: the server reset the stream/);
  });

  test("a reply that ends with trailers is whole", async () => {
    const server = await serve("h2", (_request, response) => {
      response.addTrailers({ done: "yes" });
      response.end("all");
    });
    expect((await server.connect().request(get())).body).toBe("all");
  });

  test("a reply that comes before the request's body is read is whole", async () => {
    const server = await serve("h2", (_request, response) => response.writeHead(413).end("too large"));
    const connection = server.connect();
    expect(await connection.request(post("x".repeat(4e6)))).toMatchObject({ status: 413, body: "too large" });
  });

  test("cancelled streams give their places back, even with unread data", async () => {
    const flood = (_request, response) => response.write(Buffer.alloc(2 ** 18));
    const server = await serve("h2", flood, { settings: { maxConcurrentStreams: 3 } });
    const connection = server.connect();
    for (let i = 0; i < 10; i++) {
      const { body } = await connection.stream(get());
      await once(body, "readable");
      body.destroy();
      await expect.poll(() => isClosed(server.requests[i]), { interval: 5 }).toBe(true);
    }
    expect(server.sockets).toHaveLength(1);
  });

  test("closing does not wait for a peer that has stopped reading", async () => {
    const server = await serve("h2");
    const relay = await startRelay(server.port);
    const connection = server.connect({ cluster: { server: `https://127.0.0.1:${relay.port}` } });
    await connection.request(get());
    relay.freeze();
    const stuck = failureOf(connection.request(post("x".repeat(2e7))));
    await sleep(20);
    connection.close();
    expect(await stuck).toMatchObject({ sent: true, permanent: true });
    await expect.poll(() => relay.sockets[0].resume().destroyed).toBe(true);
  });

  test("a reset is noticed without a ping, also if writes meet it before a read does", async () => {
    const server = await serve("h2", hold);
    const relay = await startRelay(server.port);
    const cluster = { server: `https://127.0.0.1:${relay.port}` };
    const connection = server.connect({ cluster, limits: { pingMs: 600_000 } });
    const [last, ...others] = await Promise.all([1, 2, 3, 4].map(() => connection.stream(get())));
    await sleep(20);
    relay.sockets[0].resetAndDestroy();
    for (const { body } of others) body.destroy();
    expect((await failureOf(text(last.body))).message).toMatch(/cut short: connection (reset|closed)/i);
    expect((await connection.stream(get())).status).toBe(200);
  });

  test("a quiet stream lives while pings are answered, and errors once they are not", async () => {
    const server = await serve("h2", hold);
    let pings = 0;
    server.server.on("session", (session) => session.on("ping", () => pings++));
    const relay = await startRelay(server.port);
    const connection = server.connect({
      cluster: { server: `https://127.0.0.1:${relay.port}` },
      limits: { pingMs: 1000 },
    });
    const { body } = await connection.stream(get());
    await expect.poll(() => pings).toBeGreaterThan(1);
    expect(body.destroyed).toBe(false);
    relay.freeze();
    expect((await failureOf(text(body))).message).toMatch(/cut short: no answer to a ping in 1 s/);
    expect((await connection.stream(get())).status).toBe(200);
  });
});

describe("connecting", () => {
  test("a closed port is a passing failure, and the message holds no password", async () => {
    const { server, port } = await listen(net.createServer());
    await once(server.close(), "close");
    const error = await failureOf(open(accessTo({ server: `https://me:hunter2@127.0.0.1:${port}` })).request(post()));
    expect(error).toBeInstanceOf(TransportError);
    const message = `cannot connect to https://127.0.0.1:${port}: connection refused`;
    expect(error).toMatchObject({ message, sent: false, permanent: false });
  });

  test("a handshake that hangs times out, and one caller's abort spares the others", async () => {
    const { port, sockets } = await listen(net.createServer((socket) => socket.resume()));
    const cluster = { server: `https://127.0.0.1:${port}`, "insecure-skip-tls-verify": true };
    const connection = open(accessTo(cluster), { limits: { connectMs: 300 } });
    const controller = new AbortController();
    const [first, second] = [controller.signal, undefined].map((signal) =>
      failureOf(connection.request({ ...get(), signal })),
    );
    await expect.poll(() => sockets, { interval: 5 }).toHaveLength(1);
    controller.abort("enough");
    expect(await first).toBe("enough");
    expect(await second).toMatchObject({ message: expect.stringMatching(/: no answer in 300 ms$/), sent: false });
    await expect.poll(() => sockets[0].destroyed).toBe(true);
  });
});
