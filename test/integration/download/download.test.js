import { text } from "node:stream/consumers";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { download } from "../../../src/util/download.ts";
import { UserError } from "../../../src/util/errors.ts";
import { serve, withoutProxies } from "./serve.js";

beforeEach(withoutProxies);
afterEach(() => vi.unstubAllEnvs());

const get = (url, options) => text(download(url, { maxBytes: 1000, ...options }));
const withPassword = (url) => url.replace("//", "//ann:s%40cret@");
const redirect = (response, location) => response.writeHead(302, { location }).end("moved");

test("gives the bytes and reports progress", async () => {
  const { url } = await serve((_, response) => response.end("hello"));
  const onProgress = vi.fn();
  expect(await get(url, { onProgress, maxBytes: 5 })).toBe("hello");
  expect(onProgress).toHaveBeenLastCalledWith(5, 5);
});

test("follows redirects, and sends a password only to its own server", async () => {
  const echo = (request, response) => response.end(request.headers.authorization ?? "anonymous");
  const other = await serve(echo);
  const { url } = await serve((request, response) => {
    const location = { "/here": "echo", "/here-in-full": `${url}/echo`, "/away": other.url }[request.url];
    return location ? redirect(response, location) : echo(request, response);
  });
  expect(await get(`${withPassword(url)}/here`)).toBe(`Basic ${btoa("ann:s@cret")}`);
  expect(await get(`${withPassword(url)}/here-in-full`)).toBe(`Basic ${btoa("ann:s@cret")}`);
  expect(await get(`${withPassword(url)}/away`)).toBe("anonymous");
  expect(await get(url.replace("//", "//ann:100%@"))).toBe(`Basic ${btoa("ann:100%")}`);
});

test.each([
  ["the server answered with status 404", (response) => response.writeHead(404).end("no")],
  ["it redirects more than 10 times", (response) => redirect(response, "/again")],
  ["it redirects to what is not an http or https URL", (response) => redirect(response, "file:///suite.yaml")],
  ["it is larger than the limit of 1000 bytes", (response) => response.end("x".repeat(1001))],
  ["it is larger than the limit of 1000 bytes", (response) => response.write("x".repeat(1001))],
  ["other side closed", (response) => response.write("half", () => response.destroy())],
])("fails without showing credentials: %s", async (reason, answer) => {
  const { url } = await serve((_, response) => answer(response));
  await expect(get(`${withPassword(url)}/a.yaml?token=hidden`)).rejects.toEqual(
    new UserError(`cannot download ${url}/a.yaml: ${reason}`),
  );
});

test("gives up on a server that stalls, before or in its answer", async () => {
  const { url } = await serve((request, response) => request.url === "/body" && response.write("half"));
  await Promise.all(
    ["/headers", "/body"].map((path) =>
      expect(get(url + path, { stallMs: 50 })).rejects.toThrow("the server sent nothing for 50 ms"),
    ),
  );
});

test.each(["http://ann:se/cret@127.0.0.1/a", "ftp://ann:secret@127.0.0.1/a", "ann:secret@127.0.0.1/a"])(
  "refuses %s without showing its password",
  (url) => expect(get(url)).rejects.toThrow(/^(?!.*cret).*127.0.0.1\/a: it is not an http or https URL$/),
);

test("names a refused connection", async () => {
  const { url, server } = await serve(() => {});
  server.close();
  await expect(get(url)).rejects.toThrow("ECONNREFUSED");
});

test("an abort rejects with its own reason", async () => {
  const controller = new AbortController();
  const reason = new Error("enough");
  const { url } = await serve((_, response) => response.write("half"));
  await expect(get(url, { signal: controller.signal, onProgress: () => controller.abort(reason) })).rejects.toBe(
    reason,
  );
});

test("goes through the proxy, except to a host in NO_PROXY", async () => {
  const { url } = await serve((_, response) => response.end("direct"));
  const proxy = await serve((request, response) => response.end(`proxied ${request.url}`));
  vi.stubEnv("HTTP_PROXY", proxy.url);
  expect(await get(`${url}/a`)).toBe(`proxied ${url}/a`);
  vi.stubEnv("NO_PROXY", "127.0.0.1");
  expect(await get(`${url}/a`)).toBe("direct");
});

test("asks the proxy for a tunnel for https, with the proxy's password", async () => {
  const proxy = await serve(() => {});
  const asked = [];
  proxy.server.on("connect", (request, socket) => {
    asked.push([request.url, request.headers["proxy-authorization"]]);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  const { host } = new URL((await serve(() => {})).url);
  vi.stubEnv("HTTPS_PROXY", withPassword(proxy.url));
  await expect(get(`https://${host}/a`)).rejects.toThrow(/^(?!.*cret).*403/);
  expect(asked).toEqual([[host, `Basic ${btoa("ann:s@cret")}`]]);
});

test("takes a proxy written without its scheme", async () => {
  const { url } = await serve((_, response) => response.end("direct"));
  const proxy = await serve((_, response) => response.end("proxied"));
  vi.stubEnv("http_proxy", new URL(proxy.url).host);
  expect(await get(url)).toBe("proxied");
});
