// The proxy against a server of the test's own, for what an API server cannot be made to do on demand.
import { once } from "node:events";
import { createServer } from "node:http";
import { request } from "node:https";
import { buffer, text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { TrafficRecorder } from "../../src/proxy/recorder.ts";
import { startProxy } from "../../src/proxy/server.ts";

const maps = "/api/v1/namespaces/a/configmaps";
const asJson = { "content-type": "application/json" };

async function proxied(handle) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${server.address().port}`;
  const target = { context: "", server: address, cluster: { server: address }, user: { as: "operator" } };
  const events = [];
  const recorder = new TrafficRecorder("op", (event) => events.push(event));
  const proxy = await startProxy(target, [recorder], () => {});
  onTestFinished(async () => {
    await proxy.close();
    recorder.flush();
    server.close().closeAllConnections();
  });
  const { cluster, user } = proxy.access;
  const options = (headers) => ({
    ca: atob(cluster["certificate-authority-data"]),
    headers: { authorization: `Bearer ${user.token}`, ...headers },
  });
  const send = async (method, path, body, headers = asJson) => {
    const sent = request(cluster.server + path, { method, agent: false, ...options(headers) });
    return (await once(sent.end(Buffer.isBuffer(body) ? body : JSON.stringify(body)), "response"))[0];
  };
  const requests = () => events.filter(({ type }) => type === "request");
  return { server, send, events, requests, recorder, options, address: cluster.server };
}

const echo = async (incoming, response) => response.writeHead(201, asJson).end(await buffer(incoming));

test("only the controller's token is served, and it goes no further", async () => {
  const seen = [];
  const { send, server, options, address } = await proxied(({ headers }, response) =>
    response.end(`${seen.push(headers)}`),
  );
  server.on("upgrade", ({ headers }) => seen.push(headers));
  expect((await send("GET", maps, undefined, { authorization: "Bearer other" })).statusCode).toBe(401);
  const [error] = await once(new WebSocket(address + maps, options({ authorization: "" })), "error");
  expect(error.message).toContain("401");
  expect(seen).toEqual([]);
  expect((await send("GET", maps, undefined, { "user-agent": "manager/v1" })).statusCode).toBe(200);
  expect(seen).toMatchObject([{ "impersonate-user": "operator", "user-agent": "manager/v1" }]);
  expect(seen[0].authorization).toBeUndefined();
});

test("a 429 reaches the controller once, with Retry-After and each warning", async () => {
  let calls = 0;
  const warning = ['299 - "one, two"', '299 - "three"'];
  const { send } = await proxied((_, response) => response.writeHead(429, { "retry-after": ++calls, warning }).end());
  const reply = await send("GET", maps);
  expect([reply.statusCode, calls]).toEqual([429, 1]);
  expect(reply.headersDistinct).toMatchObject({ "retry-after": ["1"], warning });
});

test("bytes that are not text pass both ways", async () => {
  const { send } = await proxied(echo);
  const bytes = Buffer.from(Array.from({ length: 70_000 }, (_, i) => i));
  const reply = await send("POST", maps, bytes, { "content-type": "application/vnd.kubernetes.protobuf" });
  expect((await buffer(reply)).equals(bytes)).toBe(true);
});

test("a watch streams, breaks when the server's does, and ends there when the controller leaves", async () => {
  const open = [];
  const { send, events } = await proxied((_, response) => {
    open.push(response.writeHead(200, asJson));
    response.flushHeaders();
  });
  const first = await send("GET", `${maps}?watch=1&labelSelector=app`);
  open[0].write('{"type":"BOOKMARK"}\n');
  expect(`${await once(first, "data")}`).toBe('{"type":"BOOKMARK"}\n');
  open[0].destroy();
  await expect(text(first)).rejects.toThrow("aborted");
  (await send("GET", `${maps}?watch=1&labelSelector=app`)).destroy();
  await once(open[1], "close");
  const watches = events.filter(({ type }) => type === "watch-started");
  expect(watches).toMatchObject([{ resource: "configmaps", namespace: "a", selector: "app" }]);
});

test("a write that gets no answer is sent once, and breaks the controller's connection too", async () => {
  let calls = 0;
  const { send, requests } = await proxied(({ socket }) => socket.destroy(void calls++));
  await expect(send("POST", maps, { metadata: { name: "m" } })).rejects.toThrow("socket hang up");
  expect(calls).toBe(1);
  expect(requests()).toMatchObject([{ verb: "create", name: "m", code: 0 }]);
});

test("an upgraded connection carries both ways, and a refused one keeps its reason", async () => {
  const { server, options, address, requests } = await proxied();
  const sockets = new WebSocketServer({ noServer: true });
  server.on("upgrade", (incoming, socket, head) => {
    if (incoming.url.includes("/p/"))
      return sockets.handleUpgrade(incoming, socket, head, (web) => web.on("message", (data) => web.send(`${data}!`)));
    socket.end('HTTP/1.1 403 Forbidden\r\nTransfer-Encoding: chunked\r\n\r\n10\r\n{"message":"no"}\r\n0\r\n\r\n');
  });
  const connect = (pod) =>
    new WebSocket(`${address}/api/v1/namespaces/a/pods/${pod}/exec`, "v5.channel.k8s.io", options());
  const web = connect("p");
  await once(web, "open");
  web.send("hello");
  expect([web.protocol, `${(await once(web, "message"))[0]}`]).toEqual(["v5.channel.k8s.io", "hello!"]);
  web.terminate();
  const [, refusal] = await once(connect("q"), "unexpected-response");
  expect([refusal.statusCode, await text(refusal)]).toEqual([403, '{"message":"no"}']);
  await expect.poll(requests).toMatchObject([{ resource: "pods/exec", name: "q", message: "no" }]);
});

test("a Secret's values are not recorded, whatever kind the answer claims", async () => {
  const { send, requests } = await proxied(echo);
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": "aHVudGVyMg==" };
  const secret = { kind: "Other", metadata: { name: "s", annotations }, data: { password: "aHVudGVyMg==" } };
  await text(await send("POST", "/api/v1/namespaces/a/secrets", secret));
  await expect.poll(() => requests()[0].changes).toMatchObject([{ path: "data.password", after: "(secret, hidden)" }]);
  expect(JSON.stringify(requests())).not.toContain("aHVudGVy");
});

test("a loop's writes are counted, and none is lost", async () => {
  const { recorder, requests } = await proxied();
  for (let from = 0; from < 500; from++)
    recorder.onRequest({ verb: "update", group: "", resource: "pods", name: "p", code: 200, from });
  recorder.flush();
  expect(requests().map(({ count = 1 }) => count)).toEqual([...Array(10).fill(1), 490]);
});
