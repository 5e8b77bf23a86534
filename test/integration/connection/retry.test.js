import { constants } from "node:http2";
import { text } from "node:stream/consumers";
import tls from "node:tls";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { retryDelayMs, warningsOf } from "../../../src/kube/connection/reply-headers.ts";
import { failureOf, get, listen, post, protocols, serve, tlsOptions } from "../../unit/connection/support.js";

const date = "Wed, 21 Oct 2015 07:28:00 GMT";

test.each([
  [429, { "retry-after": "3" }, 3000],
  [429, {}, 1000],
  [429, { "retry-after": "-1" }, 1000],
  [503, { "retry-after": "0" }, 0],
  [503, { "retry-after": "Wed, 21 Oct 2015 07:28:07 GMT", date }, 7000],
  [503, { "retry-after": "Wednesday, 21-Oct-15 07:28:07 GMT", date }, 7000],
  [503, { "retry-after": "Wed Oct 21 07:28:07 2015", date }, 7000],
  [503, { "retry-after": date }, 0],
  [503, { "retry-after": "soon 1" }, undefined],
  [500, {}, undefined],
  [403, { "retry-after": "1" }, undefined],
])("status %i with %j waits %s ms", (status, headers, ms) => {
  expect(retryDelayMs(status, headers)).toBe(ms);
});

test("any printable warnings survive quoting and joining", () => {
  const word = fc.oneof(fc.constantFrom('"', "\\", ", ", '299 - "'), fc.string({ unit: "grapheme", minLength: 1 }));
  const texts = fc.array(fc.array(word, { minLength: 1 }).map((words) => words.join("")));
  const property = fc.property(texts, (sent) => {
    const joined = sent.map((message) => `299 - "${message.replace(/["\\]/g, "\\$&")}"`).join(", ");
    expect(warningsOf({ warning: Buffer.from(joined).toString("latin1") })).toEqual(sent);
  });
  fc.assert(property, { seed: 1 });
});

describe.each(protocols)("over %s", (protocol) => {
  const busy = (response, status, seconds) => response.writeHead(status, { "retry-after": seconds }).end("busy");

  test("sends the same body again after 429", async () => {
    const bodies = [];
    const server = await serve(protocol, async (request, response, n) => {
      bodies.push(await text(request));
      return n < 3 ? busy(response, 429, 0) : response.end("done");
    });
    expect(await server.connect().request(post("same"))).toMatchObject({ status: 200, body: "done" });
    expect(bodies).toEqual(["same", "same", "same"]);
  });

  test("after a 503 repeats a read, but no write, which may have been carried out", async () => {
    const server = await serve(protocol, (_request, response, n) =>
      n < 3 ? busy(response, 503, 0) : response.end("done"),
    );
    expect(await server.connect().request(post("once"))).toMatchObject({ status: 503, body: "busy" });
    expect(await server.connect().request(get())).toMatchObject({ status: 200, body: "done" });
    expect(server.requests).toHaveLength(3);
  });

  test.for([401, 403, 404])("after an outage, a %i counts only once the server is ready", async (status) => {
    const statuses = [502, status, 403, 500, 200, 200, status];
    const paths = [];
    const server = await serve(protocol, (request, response) => {
      paths.push(request.url.endsWith("/readyz") ? "readyz" : "asked");
      response.writeHead(statuses.shift()).end();
    });
    const connection = server.connect();
    for (const expected of [502, 200, status]) expect((await connection.request(get())).status).toBe(expected);
    expect(paths).toEqual(["asked", "asked", "readyz", "readyz", "readyz", "asked", "asked"]);
  });

  test("after an outage, a 404 that names the object counts at once", async () => {
    const missing = JSON.stringify({ kind: "Status", details: { name: "a" } });
    const server = await serve(protocol, (_request, response, n) =>
      response.writeHead(n === 1 ? 502 : 404).end(missing),
    );
    const connection = server.connect();
    await connection.request(get());
    expect(await connection.request(get())).toMatchObject({ status: 404, body: missing });
    expect(server.requests).toHaveLength(2);
  });

  test("gives the last refusal after ten retries", async () => {
    const server = await serve(protocol, (_request, response) => busy(response, 429, 0));
    expect(await server.connect().request(get())).toMatchObject({ status: 429, body: "busy" });
    expect(server.requests).toHaveLength(11);
  });

  test("an abort or a close ends the wait", async () => {
    const server = await serve(protocol, (_request, response) => {
      response.setHeader("warning", '299 - "answered"');
      busy(response, 429, 3600);
    });
    const controller = new AbortController();
    const aborted = server.connect({ onWarning: () => setImmediate(() => controller.abort("enough")) });
    await expect(aborted.request({ ...get(), signal: controller.signal })).rejects.toBe("enough");
    const closed = server.connect({ onWarning: () => setImmediate(() => closed.close()) });
    await expect(closed.request(get())).rejects.toThrow("was closed");
    expect(server.requests).toHaveLength(2);
  });

  test("repeats a GET, but no write, that found a kept connection dead", async () => {
    const server = await serve(protocol, (_request, response, n) => {
      if (n === 2 || n === 4) server.sockets.at(-1).destroy();
      else response.end(`reply ${n}`);
    });
    const connection = server.connect();
    await connection.request(get());
    expect((await connection.request(get())).body).toBe("reply 3");
    const message = `no reply from ${server.url}: connection closed by the other side`;
    expect(await failureOf(connection.request(post()))).toMatchObject({ message, sent: true, permanent: false });
    expect(server.requests).toHaveLength(4);
  });
});

test("waits as long as Retry-After says", async () => {
  const times = [];
  const server = await serve("h2", (_request, response, n) => {
    times.push(performance.now());
    response.writeHead(n === 1 ? 429 : 200, { "retry-after": 1 }).end();
  });
  expect((await server.connect().stream(get())).status).toBe(200);
  expect(times[1] - times[0]).toBeGreaterThan(990);
});

describe("what an HTTP/2 server did not act on", () => {
  const refuse = (request) => request.stream.close(constants.NGHTTP2_REFUSED_STREAM);

  test("a refused write is sent again", async () => {
    const server = await serve("h2", (request, response, n) => (n === 1 ? refuse(request) : response.end("done")));
    expect((await server.connect().request(post())).body).toBe("done");
  });

  test("refusal without end is reported as not sent", async () => {
    const server = await serve("h2", refuse);
    expect(await failureOf(server.connect().request(post()))).toMatchObject({ sent: false, permanent: false });
    expect(server.requests).toHaveLength(6);
  });

  test("after GOAWAY, open streams go on and new requests use a new connection", async () => {
    const responses = [];
    const server = await serve("h2", (_request, response, n) => {
      responses.push(response);
      return n === 1 ? response.write("a") : response.end("new");
    });
    const connection = server.connect();
    const { body } = await connection.stream(get());
    server.requests[0].stream.session.close();
    expect((await connection.request(post())).body).toBe("new");
    responses[0].end("b");
    expect(await text(body)).toBe("ab");
    expect(server.sockets).toHaveLength(2);
    await expect.poll(() => server.sockets[0].destroyed).toBe(true);
  });

  /** Speaks just enough HTTP/2 to answer each connection's request with GOAWAY. */
  async function sayGoodbye(lastStreamId, code, atOnce = false) {
    const settings = Buffer.from([0, 0, 0, 4, 0, 0, 0, 0, 0]);
    const goaway = Buffer.from([0, 0, 8, 7, 0, 0, 0, 0, 0, 0, 0, 0, lastStreamId, 0, 0, 0, code]);
    const { port, sockets } = await listen(
      tls.createServer({ ...tlsOptions, ALPNProtocols: ["h2"] }, (socket) => {
        socket.on("error", () => {}).write(atOnce ? Buffer.concat([settings, goaway]) : settings);
        socket.on("data", (data) => data.includes("the body") && socket.end(goaway));
      }),
    );
    const connection = (await serve("h2")).connect({ cluster: { server: `https://127.0.0.1:${port}` } });
    const { sent } = await failureOf(connection.request(post("the body")));
    return { sent, tries: sockets.length };
  }

  test.each([0, 2])("GOAWAY with code %i repeats a write only if it is past the last stream", async (code) => {
    expect(await sayGoodbye(0, code)).toEqual({ sent: false, tries: 6 });
    expect(await sayGoodbye(1, code)).toEqual({ sent: true, tries: 1 });
  });

  test("a server that says goodbye on greeting is not dialled without end", async () => {
    const { sent, tries } = await sayGoodbye(0, 0, true);
    expect(sent).toBe(false);
    expect(tries).toBeLessThanOrEqual(6);
  });
});
