import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { chooseProxy } from "../../../src/kube/connection/proxy-choice.ts";
import { failureOf, get, serve, startProxy } from "../../unit/connection/support.js";

describe("choosing a proxy", () => {
  const choose = (server, env) => chooseProxy({ server }, env)?.href;

  test.each([
    ["api.corp.test", "", true],
    ["api.corp.test", "*", false],
    ["api.corp.test", "other, CORP.test ", false],
    ["corp.test", "corp.test", false],
    ["notcorp.test", "corp.test", true],
    ["api.corp.test", ".corp.test", false],
    ["corp.test", ".corp.test", true],
    ["api.corp.test", "*.corp.test", false],
    ["corp.test", "*.corp.test", true],
    ["corp.test", "corp.test:443", false],
    ["corp.test:6443", "corp.test:443", true],
    ["corp.test", ":443", true],
    ["bücher.test", "bücher.test", false],
    ["10.1.2.3", "10.1.2.3", false],
    ["10.1.2.3:6443", "10.1.2.3:6443", false],
    ["10.1.2.3", "10.1.2.3:6443", true],
    ["10.1.2.3", "10.0.0.0/8", false],
    ["10.1.2.3", "10.9.9.9/8", false],
    ["11.1.2.3", "10.0.0.0/8", true],
    ["10.1.2.3", "10.0.0.0/99", true],
    ["10.1.2.3", ".2.3", true],
    ["10.1.2.3", "::/0", true],
    ["[2001:db8::1]", "2001:db8::/32", false],
    ["[2001:db8::1]", "2001:db8:0::1", false],
    ["[2001:db8::1]", "[2001:db8::1]:443", false],
    ["[2001:db8::1]", "2001:db8::2", true],
    ["localhost", "", false],
    ["127.3.2.1", "", false],
    ["[::1]", "", false],
  ])("%s with NO_PROXY=%s is proxied: %s", (host, NO_PROXY, proxied) => {
    expect(choose(`https://${host}`, { HTTPS_PROXY: "p.test:3128", NO_PROXY })).toBe(
      proxied ? "http://p.test:3128/" : undefined,
    );
  });

  test("each scheme has its variable, and upper case wins", () => {
    const env = { HTTPS_PROXY: "http://upper", https_proxy: "http://lower", http_proxy: "http://plain" };
    expect(choose("https://a.test", env)).toBe("http://upper/");
    expect(choose("http://a.test", env)).toBe("http://plain/");
    expect(choose("https://a.test", { HTTP_PROXY: "http://plain" })).toBeUndefined();
    expect(choose("https://a.test", { ...env, no_proxy: "a.test" })).toBeUndefined();
  });

  test("proxy-url wins over the variables and every exemption", () => {
    const cluster = { server: "https://localhost", "proxy-url": "http://own" };
    expect(chooseProxy(cluster, { HTTPS_PROXY: "http://other", NO_PROXY: "*" }).href).toBe("http://own/");
  });

  test("a bad variable is named without its value", () => {
    expect(() => choose("https://a.test", { HTTPS_PROXY: "ftp://me:hunter2@p" })).toThrow(
      /^HTTPS_PROXY must be an [^@]+$/,
    );
  });
});

describe.each(["http", "https", "socks5"])("through a %s proxy", (scheme) => {
  test.each(["h2", "https"])("reaches an %s server by a name that only the proxy knows", async (protocol) => {
    const [server, proxy] = await Promise.all([serve(protocol), startProxy(scheme, "me:p@ss%")]);
    const cluster = { server: `https://cluster.test:${server.port}`, "proxy-url": proxy.url("me:p%40ss%25") };
    const connection = server.connect({ cluster });
    expect((await connection.request(get())).body).toBe("ok");
    expect((await connection.request(get())).body).toBe("ok");
    expect(proxy.targets).toEqual([`cluster.test:${server.port}`]);
    expect(server.requests[0].headers).not.toHaveProperty("proxy-authorization");
  });

  test("a wrong password fails for good, and is not shown", async () => {
    const [server, proxy] = await Promise.all([serve("h2"), startProxy(scheme, "me:right")]);
    const error = await failureOf(server.connect({ cluster: { "proxy-url": proxy.url("me:hunter2") } }).request(get()));
    expect(error.message).toContain(`cannot connect to ${server.url} through the proxy ${proxy.url()}: `);
    expect(error).toMatchObject({ message: expect.stringMatching(/Authentication/), sent: false, permanent: true });
    expect(inspect(error)).not.toContain("hunter2");
    expect(server.sockets).toHaveLength(0);
  });

  test("the server's name is still checked", async () => {
    const [server, proxy] = await Promise.all([serve("h2"), startProxy(scheme)]);
    const cluster = { server: `https://other.test:${server.port}`, "proxy-url": proxy.url() };
    await expect(server.connect({ cluster }).request(get())).rejects.toThrow("not for other.test");
  });

  test("a plain request is forwarded, or tunnelled by SOCKS", async () => {
    const [server, proxy] = await Promise.all([serve("http"), startProxy(scheme, "me:pw")]);
    const target = `cluster.test:${server.port}`;
    const connection = server.connect({
      cluster: { server: `http://${target}` },
      env: { HTTP_PROXY: proxy.url("me:pw") },
    });
    const { body } = await connection.request(get("/api"));
    expect([body, ...proxy.targets]).toEqual(
      scheme === "socks5" ? ["ok", target] : ["forwarded", `http://${target}/api`],
    );
  });
});

test("an https proxy's own certificate is checked", async () => {
  const [server, proxy] = await Promise.all([serve("h2"), startProxy("https")]);
  const connection = server.connect({ cluster: { "certificate-authority-data": null, "proxy-url": proxy.url() } });
  await expect(connection.request(get())).rejects.toThrow("the proxy's certificate is not trusted");
  expect(proxy.targets).toEqual([]);
});
