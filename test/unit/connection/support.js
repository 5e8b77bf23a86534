// Servers, proxies and plugins on loopback, each of which ends with the test that started it.
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import net from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { Connection } from "../../../src/kube/connection/connection.ts";
import { loadAccess } from "../../../src/kube/connection/kubeconfig.ts";
import { createAuthority } from "../../../src/local/pki.ts";

export const authority = await createAuthority("test");
const serving = await authority.issueServer(["127.0.0.1", "cluster.test"]);
export const tlsOptions = { key: serving.key, cert: serving.certificate, ca: authority.certificate };

export const base64 = (text) => Buffer.from(text).toString("base64");
export const get = (path = "/") => ({ method: "GET", path });
export const post = (body = "{}") => ({ method: "POST", path: "/", body });
export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error("it did not fail")),
    (error) => error,
  );

/** Writes files, given as text or as JSON values, into a new folder. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "seatrial-connection-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content, null, 1));
  }
  return folder;
}

export function kubeconfig(cluster, user = {}, name = "test") {
  return {
    "current-context": name,
    clusters: [{ name, cluster }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    users: [{ name, user }],
  };
}

export function accessTo(cluster, user) {
  return loadAccess({ kubeconfig: join(folderWith({ config: kubeconfig(cluster, user) }), "config") });
}

export function open(access, options) {
  const connection = new Connection(access, { env: {}, ...options });
  onTestFinished(() => connection.close());
  return connection;
}

export async function listen(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { server, sockets, port: server.address().port };
}

export const protocols = ["h2", "https", "http"];

/** `handle` gets the request, the response and the request's number, from 1. */
export async function serve(protocol, handle = (_request, response) => response.end("ok"), options = {}) {
  const requests = [];
  const create = { h2: http2.createSecureServer, https: https.createServer, http: http.createServer }[protocol];
  const listening = await listen(
    create({ ...tlsOptions, ...options }, (request, response) => handle(request, response, requests.push(request))),
  );
  const url = `${protocol === "http" ? "http" : "https"}://127.0.0.1:${listening.port}`;
  const cluster = { server: url, "certificate-authority-data": base64(authority.certificate) };
  const connect = ({ cluster: extra, user, ...rest } = {}) => open(accessTo({ ...cluster, ...extra }, user), rest);
  return { ...listening, url, cluster, requests, connect };
}

function splice(client, port) {
  const upstream = net.connect(port, "127.0.0.1").on("error", () => client.destroy());
  client.on("error", () => {}).on("close", () => upstream.destroy());
  client.pipe(upstream).pipe(client);
  return upstream;
}

/** Passes bytes on to a port. After `freeze`, the connections made so far stay open and carry nothing. */
export async function startRelay(port) {
  const ends = [];
  const relay = await listen(net.createServer((client) => ends.push(client, splice(client, port))));
  const freeze = () => {
    for (const end of ends) end.unpipe().pause();
  };
  return { ...relay, freeze };
}

/** A proxy that takes every host name to mean loopback, and notes the targets that it was asked for. */
export async function startProxy(scheme, login) {
  const targets = [];
  const server = scheme === "socks5" ? socksProxy(targets, login) : httpProxy(scheme, targets, login);
  const { port } = await listen(server);
  return { targets, url: (userinfo) => `${scheme}://${userinfo ? `${userinfo}@` : ""}127.0.0.1:${port}` };
}

function httpProxy(scheme, targets, login) {
  const admits = ({ headers }) => !login || headers["proxy-authorization"] === `Basic ${base64(login)}`;
  return (scheme === "https" ? https : http)
    .createServer(tlsOptions, (request, response) => {
      if (!admits(request)) return response.writeHead(407).end();
      targets.push(request.url);
      return response.end("forwarded");
    })
    .on("connect", (request, client) => {
      if (!admits(request)) return client.end("HTTP/1.1 407 Who are you\r\n\r\n");
      targets.push(request.url);
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      return splice(client, Number(request.url.split(":").at(-1)));
    });
}

function socksProxy(targets, login) {
  return net.createServer(async (client) => {
    const next = async () => (await once(client, "data"))[0];
    await next();
    client.write(Buffer.from([5, login ? 2 : 0]));
    if (login) {
      const sent = await next();
      const given = `${sent.subarray(2, 2 + sent[1])}:${sent.subarray(3 + sent[1])}`;
      if (given !== login) return client.end(Buffer.from([1, 1]));
      client.write(Buffer.from([1, 0]));
    }
    const ask = await next();
    const port = ask.readUInt16BE(ask.length - 2);
    targets.push(`${ask[3] === 3 ? ask.subarray(5, -2) : ask.subarray(4, -2).join(".")}:${port}`);
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    return splice(client, port);
  });
}

export const execVersion = "client.authentication.k8s.io/v1";

/** A credential plugin that runs a shell script, in which `$N` is the number of the run. */
export function plugin(script, fields = {}) {
  const folder = folderWith({ runs: "" });
  const command = join(folder, "plugin");
  const prelude = `#!/bin/sh\ncd "${folder}"\nprintf '%s\\n' "$KUBERNETES_EXEC_INFO" >> runs\nN=$(($(wc -l < runs)))`;
  writeFileSync(command, `${prelude}\n${script}\n`, { mode: 0o755 });
  const runs = () => readFileSync(join(folder, "runs"), "utf8").split("\n").filter(Boolean).map(JSON.parse);
  return { user: { exec: { apiVersion: execVersion, command, interactiveMode: "Never", ...fields } }, runs, folder };
}

/** Shell that prints an ExecCredential, with variables expanded. */
export function printCredential(status, apiVersion = execVersion) {
  return `cat <<END\n${JSON.stringify({ kind: "ExecCredential", apiVersion, status })}\nEND`;
}
