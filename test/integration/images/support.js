// A mirror with a home folder and a cache of its own, and a client that pulls as containerd does.
import { once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import { connect } from "node:net";
import { onTestFinished, vi } from "vitest";
import { createMirror } from "../../../src/local/node/images/mirror.ts";
import { parseReference } from "../../../src/local/node/images/reference.ts";
import { test as base } from "../../support/cli.js";
import { digestOf, imageOf } from "../../support/image-archive.js";
import { basicOf } from "../../support/registry.js";

export const imageWith = (text) => imageOf({ layers: [{ version: text }] });

/** Gives the server's host and port. It ends with the test. */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `127.0.0.1:${server.address().port}`;
}

/** Answers as a registry that has this image under every name. */
export const serving = (image) => (request, response) => {
  const isManifest = request.url.includes("/manifests/");
  const headers = isManifest ? { "docker-content-digest": image.descriptor.digest } : {};
  response.writeHead(200, headers).end(isManifest ? image.manifest : image.blobs.get(request.url.split("/").at(-1)));
};

/** All that is not for loopback goes to this proxy, which knows only `routes`. So no test reaches the network. */
async function startProxy(routes) {
  const server = createServer((request, response) => {
    const { host, pathname } = new URL(request.url);
    if (!routes[host]) return response.writeHead(502).end();
    const { method, headers } = request;
    httpRequest(`http://${routes[host]}${pathname}`, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    ).end();
  });
  server.on("connect", ({ url }, socket) => {
    socket.on("error", () => {});
    if (!routes[url]) return socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
    const target = connect(Number(routes[url].split(":")[1]), "127.0.0.1").on("error", () => socket.destroy());
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(target).pipe(socket);
  });
  return listen(server);
}

async function startMirror(folder, options) {
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  const log = [];
  const listener = createMirror({ folder, log: (line) => log.push(line), signal: controller.signal, ...options });
  const host = await listen(createServer(listener));

  /** Gives the text of the image's one file, or else the status line of the request that failed. */
  async function pull(name, secret) {
    const { registry, repository, version } = parseReference(name);
    const headers = {};
    async function ask(method, path) {
      const reply = await fetch(`http://${host}/v2/${repository}/${path}?ns=${registry}`, { method, headers });
      if (reply.ok) return reply;
      const isAskedForSecret = secret && reply.headers.get("www-authenticate")?.startsWith("Basic ");
      if (!isAskedForSecret || headers.authorization) throw `${reply.status} ${reply.statusText}`;
      headers.authorization = `Basic ${basicOf(secret)}`;
      return ask(method, path);
    }
    async function read(kind, digest) {
      const bytes = Buffer.from(await (await ask("GET", `${kind}/${digest}`)).arrayBuffer());
      if (digestOf(bytes) !== digest) throw new Error(`the mirror sent other bytes than ${digest}`);
      return bytes;
    }
    try {
      const digest = (await ask("HEAD", `manifests/${version}`)).headers.get("docker-content-digest");
      const { config, layers } = JSON.parse(await read("manifests", digest));
      const [, layer] = await Promise.all([config, ...layers].map(({ digest }) => read("blobs", digest)));
      return String(layer.subarray(512)).replaceAll("\0", "");
    } catch (failure) {
      if (typeof failure !== "string") throw failure;
      return failure;
    }
  }
  return { host, log, pull };
}

/** `home` is the user's home folder, with `routes` for the proxy and `mirror(options)` to start a cluster's mirror. */
export const test = base.extend({
  home: async ({ project }, use) => {
    const routes = {};
    const proxy = await startProxy(routes);
    const unset = ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "DOCKER_CONFIG", "REGISTRY_AUTH_FILE", "no_proxy", "NO_PROXY"];
    for (const name of [...unset, "CONTAINERS_REGISTRIES_CONF"]) vi.stubEnv(name, undefined);
    for (const name of ["http_proxy", "https_proxy"]) vi.stubEnv(name, proxy);
    vi.stubEnv("HOME", project.directory);
    vi.stubEnv("XDG_RUNTIME_DIR", project.path("run"));
    vi.stubEnv("PATH", `${project.path("bin")}:${process.env.PATH}`);
    await use(Object.assign(project, { routes, mirror: (options) => startMirror(project.path("cluster"), options) }));
    vi.unstubAllEnvs();
  },
});
