// The part of a kubelet that serves exec and attach, for a node that the test registers. No container runs:
// each connection gets console-device.sh on a local terminal.
import { once } from "node:events";
import { createServer } from "node:https";
import { spawn } from "@lydell/node-pty";
import { WebSocketServer } from "ws";
import { createAuthority } from "../../src/local/pki.ts";
import { device } from "./console-lab.js";

const [input, output, status, resize] = [0, 1, 3, 4];

export async function startKubelet() {
  const { key, certificate } = await createAuthority("kubelet");
  const server = createServer({ key, cert: certificate });
  /** `{ path, query, size }` of each connection. */
  const requests = [];
  const sockets = new WebSocketServer({ server }).on("connection", (socket, { url }) => {
    const { pathname: path, searchParams: query } = new URL(url, "https://kubelet");
    const request = { path, query };
    const send = (stream, text) => socket.send(Buffer.concat([Buffer.of(stream), Buffer.from(text)]));
    const terminal = spawn(device, [], {});
    // One who attaches has missed what was printed before.
    let isHeard = path.startsWith("/exec/");
    requests.push(request);
    terminal.onData((text) => isHeard && send(output, text));
    terminal.onExit(({ exitCode }) => {
      const details = { causes: [{ reason: "ExitCode", message: `${exitCode}` }] };
      send(status, JSON.stringify({ status: "Failure", reason: "NonZeroExitCode", details }));
      socket.close();
    });
    socket.on("close", () => terminal.kill("SIGKILL"));
    socket.on("message", (message) => {
      if (message[0] === resize) request.size = JSON.parse(message.subarray(1));
      if (message[0] !== input) return;
      isHeard = true;
      terminal.write(`${message.subarray(1)}`);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => {
    for (const socket of sockets.clients) socket.terminate();
    server.close();
  };
  return { port: server.address().port, requests, stop };
}
