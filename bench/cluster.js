// A control plane for one benchmark, and bare requests to it.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { Agent, request } from "node:https";
import { delimiter, join } from "node:path";
import { json } from "node:stream/consumers";
import { startControlPlane } from "../dist/index.js";
import { currentKubeconfig, scratch } from "./support.js";

/** Points this process and its children at the new cluster. */
export async function startCluster(options) {
  const { kubeconfig, binDirectories, stop } = await startControlPlane({ ...options, onProgress: console.error });
  process.env.KUBECONFIG = kubeconfig;
  process.env.PATH = [...binDirectories, process.env.PATH].join(delimiter);
  const config = currentKubeconfig();
  const [{ cluster }, { user }] = [config.clusters[0], config.users[0]];
  const { hostname, port } = new URL(cluster.server);
  const pem = (data) => Buffer.from(data, "base64");
  const access = {
    hostname,
    port,
    ca: pem(cluster["certificate-authority-data"]),
    cert: pem(user["client-certificate-data"]),
    key: pem(user["client-key-data"]),
    agent: new Agent({ keepAlive: true }),
  };

  async function send(method, path, body) {
    const headers = { "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json" };
    const sent = request({ ...access, method, path, headers }).end(body && JSON.stringify(body));
    const [reply] = await once(sent, "response");
    const value = await json(reply);
    if (reply.statusCode >= 300) throw new Error(`${method} ${path}: ${value.message}`);
    return value;
  }

  /** Counts the requests that `work` sends with the kubeconfig that it is given. */
  async function countRequests(work) {
    let count = 0;
    // The proxy signs in as the administrator, so only those who were told this path may use it.
    const prefix = `/${randomUUID()}`;
    const server = createServer((incoming, response) => {
      if (!incoming.url.startsWith(prefix)) return response.writeHead(404).end();
      count++;
      const { host: _host, ...headers } = incoming.headers;
      const sent = request({ ...access, method: incoming.method, path: incoming.url.slice(prefix.length), headers });
      sent.on("error", () => response.destroy());
      sent.on("response", (reply) => {
        response.writeHead(reply.statusCode, reply.headers).flushHeaders();
        reply.on("error", () => response.destroy()).pipe(response);
      });
      response.on("close", () => response.writableFinished || sent.destroy());
      incoming.pipe(sent);
    });
    server.keepAliveTimeout = 0;
    await once(server.listen(0, "127.0.0.1"), "listening");
    const proxied = structuredClone(config);
    proxied.clusters[0].cluster = { server: `http://127.0.0.1:${server.address().port}${prefix}` };
    proxied.users[0].user = {};
    const path = join(scratch, "counted-kubeconfig");
    writeFileSync(path, JSON.stringify(proxied));
    await work(path).finally(() => server.close().closeAllConnections());
    return count;
  }

  return { send, countRequests, stop };
}
