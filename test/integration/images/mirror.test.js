import { sign, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, onTestFinished } from "vitest";
import { createAuthority } from "../../../src/local/pki.ts";
import { digestOf } from "../../support/image-archive.js";
import { account, basicOf, startRegistry } from "../../support/registry.js";
import { imageWith, listen, serving, test } from "./support.js";

const one = imageWith("one");
const wrong = { username: "tester", password: "wrong-password" };
const auths = (key, who = account) => ({ auths: { [key]: { auth: basicOf(who) } } });
const cached = (home, kind) => readdirSync(home.path(`.cache/seatrial/images/${kind}`));

/** Gives the registry a name that is not loopback. */
function elsewhere(home, { host }) {
  home.routes["plain.test"] = host;
  home.write({ ".config/docker/daemon.json": { "insecure-registries": ["plain.test"] } });
  return "plain.test";
}

/** Gives tokens for public/* to all, and for the rest to `account` and to one refresh token. */
async function startTokenService() {
  const { key, certificate } = await createAuthority("tests");
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  function tokenFor(name, actions = ["pull", "push"]) {
    const header = { typ: "JWT", alg: "ES256", x5c: [new X509Certificate(certificate).raw.toString("base64")] };
    const claims = { iss: "tests", aud: "registry", exp: 2 ** 33, access: [{ type: "repository", name, actions }] };
    const signed = `${encode(header)}.${encode(claims)}`;
    return `${signed}.${sign("sha256", Buffer.from(signed), { key, dsaEncoding: "ieee-p1363" }).toString("base64url")}`;
  }
  const server = createServer(async (request, response) => {
    const fields = new URLSearchParams(request.method === "POST" ? await text(request) : request.url.split("?")[1]);
    const given = request.headers.authorization ?? fields.get("refresh_token");
    const isKnown = [`Basic ${basicOf(account)}`, "refresh"].includes(given);
    if ((given && !isKnown) || fields.get("service") !== "registry") return response.writeHead(401).end();
    const name = fields.get("scope").split(":")[1];
    const token = tokenFor(name, isKnown || name.startsWith("public/") ? ["pull"] : []);
    response.end(JSON.stringify(request.method === "POST" ? { access_token: token } : { token }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, realm: `http://127.0.0.1:${server.address().port}/token`, certificate, tokenFor };
}

const registries = {};
beforeAll(async () => {
  const tokens = await startTokenService();
  for (const [name, signIn] of Object.entries({ open: undefined, basic: "basic", token: tokens })) {
    registries[name] = await startRegistry({ signIn });
    for (const image of ["team/app:1", "public/app:1"]) await registries[name].push(image, one);
  }
  return async () => {
    tokens.server.close();
    await Promise.all(Object.values(registries).map((registry) => registry.stop()));
  };
}, 300_000);

describe("the cache", () => {
  test("a tag follows the registry while it answers, and is the last known one when it does not", async ({ home }) => {
    const registry = await startRegistry();
    onTestFinished(registry.stop);
    const name = `${registry.host}/app:dev`;
    const first = await home.mirror();
    await registry.push("app:dev", one);
    await registry.push("gone:dev", one);
    expect(await first.pull(name)).toBe("one");
    expect(await first.pull(`${registry.host}/gone:dev`)).toBe("one");
    await registry.push("app:dev", imageWith("two"));
    await registry.remove("gone", one);
    expect(await (await home.mirror({ offline: true })).pull(name)).toBe("two");
    expect(await first.pull(name)).toBe("two");
    expect(await first.pull(`${registry.host}/app@${one.descriptor.digest}`)).toBe("one");
    expect(await first.pull(`${registry.host}/gone:dev`)).toMatch(/^404 /);

    await registry.stop();
    const second = await home.mirror();
    expect(await second.pull(name)).toBe("two");
    expect(second.log).toEqual([expect.stringMatching(/app:dev: using the cached sha256:\w+: cannot reach/)]);
    expect(await second.pull(`${registry.host}/gone:dev`)).toMatch(/^502 cannot reach 127.0.0.1:\d+: .*ECONNREFUSED/);
  });

  test.for([
    [503, "one"],
    [429, expect.stringMatching(/^502 .* answered with status 429 \(too many requests\)/)],
    [403, expect.stringMatching(/^401 .* answered with status 403/)],
  ])("a known tag, when the registry answers %i", async ([status, expected], { home }) => {
    let answer = serving(one);
    const host = await listen(createServer((...args) => answer(...args)));
    const { pull } = await home.mirror();
    expect(await pull(`${host}/app`)).toBe("one");
    answer = (_, response) => response.writeHead(status).end();
    expect(await pull(`${host}/app`)).toEqual(expected);
  });

  test("a tag that is known to have moved is not served from the cache", async ({ home }) => {
    let answer = serving(one);
    const host = await listen(createServer((...args) => answer(...args)));
    const { pull } = await home.mirror();
    expect(await pull(`${host}/app`)).toBe("one");
    answer = (request, response) =>
      request.method === "HEAD" ? serving(imageWith("two"))(request, response) : response.writeHead(503).end();
    expect(await pull(`${host}/app`)).toMatch(/^502 .* status 503/);
  });

  test("offline, a registry of another machine is not asked", async ({ home }) => {
    const name = `${elsewhere(home, registries.open)}/team/app:1`;
    const { pull } = await home.mirror({ offline: true });
    expect(await pull(name)).toBe("502 --offline forbids a download from plain.test");
    expect(await (await home.mirror()).pull(name)).toBe("one");
    expect(await pull(name)).toBe("one");
  });

  test("clusters fill it side by side, and it is private, heals itself and drops what is unused", async ({ home }) => {
    const name = `${registries.open.host}/team/app:1`;
    const mirrors = await Promise.all([home.mirror(), home.mirror(), home.mirror()]);
    expect(await Promise.all(mirrors.map(({ pull }) => pull(name)))).toEqual(["one", "one", "one"]);
    expect(cached(home, "partial")).toEqual([]);
    expect(statSync(home.path(".cache/seatrial/images")).mode & 0o77).toBe(0);
    for (const kind of ["blobs", "manifests"]) {
      for (const file of cached(home, kind)) writeFileSync(home.path(`.cache/seatrial/images/${kind}/${file}`), "cut");
    }
    home.write({ ".cache/seatrial/images/blobs/old": "", ".cache/seatrial/images/blobs/recent": "" });
    utimesSync(home.path(".cache/seatrial/images/blobs/old"), 0, 0);
    expect(await (await home.mirror()).pull(name)).toBe("one");
    expect(cached(home, "blobs").filter((file) => !file.startsWith("sha256"))).toEqual(["recent"]);
  });
});

describe.for(["basic", "token"])("%s sign-in", (kind) => {
  test("a pod's secret is needed, even for a cached image", async ({ home }) => {
    const name = () => `${elsewhere(home, registries[kind])}/team/app:1`;
    const { pull, log } = await home.mirror();
    expect(await pull(name(), account)).toBe("one");
    expect(await pull(name())).toMatch(/^401 .* status 401; .*docker login.*imagePullSecrets/);
    expect(await pull(name().replace(/:1$/, `@${one.descriptor.digest}`))).toMatch(/^401 /);
    expect(await pull(name(), wrong)).toMatch(/^403 .*it refused the pod's credentials/);
    expect(log.join()).not.toMatch(new RegExp(`password|${basicOf(wrong)}`));

    const offline = await home.mirror({ offline: true });
    expect(await offline.pull(name(), account)).toBe("one");
    expect(await offline.pull(name())).toMatch(/^401 .*needs the imagePullSecrets/);
    expect(await offline.pull(name(), wrong)).toMatch(/^403 /);
  });

  test("the user's credentials count from the moment of signing in", async ({ home }) => {
    const name = () => `${registries[kind].host}/team/app:1`;
    const { pull } = await home.mirror();
    home.write({ ".docker/config.json": auths(registries[kind].host, wrong) });
    expect(await pull(name())).toMatch(/^401 .*it refused your stored credentials/);
    home.write({ ".docker/config.json": auths(registries[kind].host) });
    expect(await pull(name())).toBe("one");
  });
});

describe("stored credentials", () => {
  const helper = (host, Username, Secret) => `#!/bin/sh
[ "$1 $(cat)" = "get ${host}" ] || { echo credentials not found in native keychain; exit 1; }
echo '${JSON.stringify({ Username, Secret })}'`;
  const right = (host) => ({ "bin/docker-credential-right": helper(host, account.username, account.password) });
  const docker = (config) => ({ ".docker/config.json": config });

  test.for([
    ["a URL as the key", (host) => docker(auths(`https://${host}/v1/`))],
    ["a user name and a password", (host) => docker({ auths: { [host]: account } })],
    ["a BOM and CRLF", (host) => docker(`\uFEFF${JSON.stringify(auths(host), null, 2).replaceAll("\n", "\r\n")}`)],
    ["a refresh token", (host) => docker({ auths: { [host]: { auth: "eDo=", identitytoken: "refresh" } } })],
    ["credsStore", (host) => ({ ...docker({ auths: { [host]: {} }, credsStore: "right" }), ...right(host) })],
    [
      "credHelpers",
      (host) => ({ ...docker({ credsStore: "none", credHelpers: { [host]: "right" } }), ...right(host) }),
    ],
    [
      "a helper's refresh token",
      (host) => ({ ...docker({ credsStore: "x" }), "bin/docker-credential-x": helper(host, "<token>", "refresh") }),
    ],
    [
      "podman's, by the closest namespace",
      (host) => ({ "run/containers/auth.json": { auths: { [host]: wrong, [`${host}/team`]: account } } }),
    ],
    [
      "Docker's, where podman's are stale",
      (host) => ({ ".config/containers/auth.json": auths(host, wrong), ...docker(auths(host)) }),
    ],
  ])("%s", async ([, files], { home }) => {
    const { host } = registries.token;
    expect(await (await home.write(files(host)).mirror()).pull(`${host}/team/app:1`)).toBe("one");
  });

  test.for([
    ["those of another registry", (host) => docker(auths(host.slice(0, -1))), /status 401; check/],
    ["those of another namespace", (host) => docker(auths(`${host}/tea`)), /status 401; check/],
    ["stale ones", (host) => docker(auths(host, wrong)), /refused your stored/],
    ["a missing helper", () => docker({ credsStore: "none" }), /docker-credential-none is not on PATH/],
    ["a broken file", () => docker('{"auths": hunter2'), /config.json: the file has a syntax error; check/],
  ])("%s open only a public image", async ([, files, message], { home }) => {
    const { host } = registries.token;
    const { pull } = await home.write(files(host)).mirror();
    expect(await pull(`${host}/team/app:1`)).toMatch(message);
    expect(await pull(`${host}/public/app:1`)).toBe("one");
  });
});

describe("the user's settings", () => {
  const podman = (text) => ({ ".config/containers/registries.conf": text });

  test("Docker's mirrors are tried in order, for Docker Hub alone", async ({ home }) => {
    const mirrors = [registries.basic, registries.open].map(({ host }) => `http://${host}/`);
    const { pull } = await home.write({ ".docker/daemon.json": { "registry-mirrors": mirrors } }).mirror();
    expect(await pull("team/app:1")).toBe("one");
    expect(await pull("team/app:2")).toMatch(/status 401.*status 404.*cannot reach registry-1.docker.io/);
    expect(await pull("other.test/team/app:1")).toMatch(/^502 cannot reach other.test/);
  });

  test("registries.conf moves, mirrors and blocks by the longest prefix", async ({ home }) => {
    const { host } = registries.open;
    const table = (prefix, rest) => `[[registry]] # a comment\r\nprefix = "${prefix}"\r\n${rest}\r\n`;
    const mirror = (more = "") => `[[registry.mirror]]\nlocation = "${host}"\n${more}`;
    home.write({
      ...podman(
        table("a.test", "blocked = true") +
          table("a.test/moved", `location = "${host}/team"`) +
          table("b.test/x:1", `location = "${host}/team/app:1"`) +
          table("*.c.test", "blocked = true") +
          table("d.test", mirror('pull-from-mirror = "digest-only"')),
      ),
      ".config/containers/registries.conf.d/later.conf": table("*.c.test", mirror()),
    });
    const { pull } = await home.mirror();
    expect(await pull("b.test/x:1")).toBe("one");
    expect(await pull("a.test/moved/app:1")).toBe("one");
    expect(await pull("a.test/moved2/app:1")).toMatch(/^502 .*registries.conf: a.test is blocked/);
    expect(await pull("x.c.test/team/app:1")).toBe("one");
    expect(await pull(`d.test/team/app@${one.descriptor.digest}`)).toBe("one");
    expect(await pull("d.test/team/app:1")).toMatch(/^502 cannot reach d.test/);
  });

  test("a mistake is named with its file", async ({ home }) => {
    const { pull } = await home.write(podman("\n[[registry]\n")).mirror();
    expect(await pull("app")).toMatch(/^502 .*registries.conf:2: the file has a syntax error/);
  });

  test("a mirror does not get a pod's secret", async ({ home }) => {
    home.write(podman(`[[registry]]\nlocation = "a.test"\nmirror = [{ location = "${registries.basic.host}" }]`));
    const { host } = await home.mirror();
    const headers = { authorization: `Basic ${basicOf(account)}` };
    expect((await fetch(`http://${host}/v2/team/app/manifests/1?ns=a.test`, { headers })).status).toBe(502);
  });

  test("plain HTTP through the proxy is only for a registry that is listed as insecure", async ({ home }) => {
    home.routes["plain.test"] = registries.open.host;
    const { pull } = await home.mirror();
    expect(await pull("plain.test/team/app:1")).toMatch(/^502 cannot reach plain.test/);
    elsewhere(home, registries.open);
    expect(await pull("plain.test/team/app:1")).toBe("one");
  });
});

describe("over TLS", () => {
  async function secure(home, listener, options) {
    const authority = await createAuthority("tests");
    const { key, certificate: cert } = await authority.issueServer(["secure.test"]);
    const server = createTlsServer({ key, cert, ca: authority.certificate, ...options }, listener);
    home.routes["secure.test:443"] = await listen(server);
    return authority;
  }

  test("the certificates come from the registry's folder", async ({ home }) => {
    const authority = await secure(home, serving(one), { requestCert: true });
    const { pull } = await home.mirror();
    expect(await pull("secure.test/app")).toMatch(/^502 no secure connection to secure.test: .*certs.d\/secure.test/);
    home.write({ ".docker/certs.d/secure.test/ca.crt": authority.certificate });
    expect(await pull("secure.test/app")).toMatch(/^502 /);
    const { key, certificate } = await authority.issueClient("tester", []);
    home.write({ ".docker/certs.d/secure.test/my.cert": certificate, ".docker/certs.d/secure.test/my.key": key });
    expect(await pull("secure.test/app")).toBe("one");
  });

  test.for([
    ["a redirect", (url) => [307, { location: url }]],
    ["a challenge", (url) => [401, { "www-authenticate": `Bearer realm="${url}"` }]],
  ])("%s does not lead to plain HTTP", async ([, answer], { home }) => {
    const asked = [];
    const service = await listen(createServer(({ url }, response) => response.end(String(asked.push(url)))));
    const authority = await secure(home, (_, response) => response.writeHead(...answer(`http://${service}/`)).end());
    const { pull } = await home.write({ ".docker/certs.d/secure.test/ca.crt": authority.certificate }).mirror();
    expect(await pull("secure.test/app")).toMatch(/^502 secure.test points to http:.* which is not HTTPS/);
    expect(asked).toEqual([]);
  });
});

describe("what is passed on", () => {
  test("a redirect to another host carries no credentials, even if that host asks", async ({ home }) => {
    const seen = [];
    let answer = serving(one);
    const store = await listen(
      createServer((request, response) => {
        seen.push(request.headers.authorization);
        answer(request, response);
      }),
    );
    const host = await listen(
      createServer(({ headers, url }, response) => {
        if (headers.authorization) response.writeHead(307, { location: `http://${store}${url}` }).end();
        else response.writeHead(401, { "www-authenticate": 'Basic realm="x"' }).end();
      }),
    );
    const { pull } = await home.write({ ".docker/config.json": auths(host) }).mirror();
    expect(await pull(`${host}/app`)).toBe("one");
    answer = (_, response) => response.writeHead(401, { "www-authenticate": `Bearer realm="http://${store}"` }).end();
    expect(await pull(`${host}/app`)).toMatch(/^401 /);
    expect(new Set(seen)).toEqual(new Set([undefined]));
  });

  test.for([
    ["layer", { ...one, blobs: new Map([...one.blobs, [one.layers[0].digest, "other"]]) }],
    ["manifest", { ...one, manifest: imageWith("two").manifest }],
  ])("a %s that does not match its digest is not served", async ([, image], { home }) => {
    const host = await listen(createServer(serving(image)));
    expect(await (await home.mirror()).pull(`${host}/app`)).toMatch(/^502 the content does not match sha256:/);
  });

  test.for([200, 400, 401, 404, 500])(
    "nothing of a service that is no registry and answers %i",
    async (status, { home }) => {
      const body = JSON.stringify({ schemaVersion: 2, errors: [{ code: "private", message: "private" }] });
      const service = await listen(
        createServer((_, response) => response.writeHead(status, "private", { private: 1 }).end(body)),
      );
      const { host } = await home.mirror();
      for (const path of ["manifests/1", `manifests/${digestOf(body)}`, `blobs/${digestOf("")}`]) {
        const reply = await fetch(`http://${host}/v2/app/${path}?ns=${service}`);
        expect(reply.ok).toBe(false);
        expect([reply.statusText, ...reply.headers, await reply.text()].join()).not.toContain("private");
      }
    },
  );

  test("only reads of well-formed names are made", async ({ home }) => {
    const asked = [];
    const service = await listen(createServer(({ url }, response) => response.end(String(asked.push(url)))));
    const { host } = await home.mirror();
    const status = async (path, method) => (await fetch(`http://${host}/v2/${path}`, { method })).status;
    expect(await status(`app/manifests/1?ns=${service}`, "PUT")).toBe(405);
    for (const path of ["_catalog", "app/tags/list", "..%2fapp/manifests/1", "app/manifests/..%2fx", "app/blobs/1"]) {
      expect(await status(`${path}?ns=${service}`)).toBe(404);
    }
    for (const ns of [`${service}/x%23`, `user@${service}`, ""])
      expect(await status(`app/manifests/1?ns=${ns}`)).toBe(404);
    expect(asked).toEqual([]);
  });
});
