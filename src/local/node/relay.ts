// The two ports that cross between the host and the node's network: the API server's, and the image mirror's.
import { once } from "node:events";
import { type AddressInfo, createServer, type NetConnectOpts } from "node:net";
import type { Components } from "../components.ts";
import { loopback } from "../ports.ts";
import type { NodeHandle } from "./handle.ts";
import { mirrorPort, nodeEnvironment, nodeFiles } from "./layout.ts";

/** It runs from its text, in the node's network, and is sent a socket that listens in the host's. */
function relay(host: string, ports: { api: number; mirror: number }, mirrorSocket: string): void {
  const net = process.getBuiltinModule("node:net");
  const options = { allowHalfOpen: true, noDelay: true };
  const leadingTo = (address: NetConnectOpts) =>
    net.createServer(options, (client) => {
      const target = net.connect({ ...options, ...address });
      client.on("error", () => target.destroy());
      target.on("error", () => client.destroy());
      client.pipe(target).pipe(client);
    });
  process.once("message", (_, listener) => {
    leadingTo({ host, port: ports.api }).listen(listener);
    process.disconnect();
  });
  leadingTo({ path: mirrorSocket }).listen(ports.mirror, host);
}

export interface HostPort {
  port: number;
  /** Hands the port to the relay. */
  relayTo(node: NodeHandle, components: Components): Promise<void>;
  close(): void;
}

export async function holdHostPort(): Promise<HostPort> {
  const server = createServer((socket) => socket.destroy()).listen(0, loopback);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  return {
    port,
    async relayTo(node, components) {
      const settings = JSON.stringify([loopback, { api: port, mirror: mirrorPort }, nodeFiles.mirror]);
      const program = ["--max-semi-space-size=1", "--eval", `(${relay})(...${settings})`];
      await components.launch("relay", ...node.inNetwork(process.execPath, program), {
        env: nodeEnvironment,
        listener: server,
      });
    },
    close: () => void server.close(),
  };
}
