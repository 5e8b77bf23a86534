// The network of isolated controllers: a namespace that they share, and the ports that cross its border.
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { loopback } from "../../local/ports.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import type { NetworkNamespace } from "./namespace.ts";

export class IsolatedNetwork {
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();
  readonly #admitted = new Set<number>();
  #isClosed = false;

  constructor(readonly namespace: NetworkNamespace) {}

  /** Lets the controllers reach a port of this machine's loopback, under the same number. */
  async admit(port: number): Promise<void> {
    if (this.#admitted.has(port)) return;
    this.#relay(await this.namespace.listen(port), async () => connect(port, loopback));
    this.#admitted.add(port);
  }

  /** Lets this machine reach a port that a controller listens on. */
  async publish(port: number, innerPort = port): Promise<void> {
    const server = createServer();
    this.#relay(server, () => this.namespace.connect(innerPort));
    await once(server.listen(port, loopback), "listening").catch((error) => {
      throw new UserError(messageOf(error));
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
    await this.namespace.close();
  }

  #relay(server: Server, dial: () => Promise<Socket>): void {
    this.#servers.push(server);
    server.on("connection", async (client) => {
      this.#keep(client);
      const target = await dial().catch(() => undefined);
      if (!target) return void client.destroy();
      this.#keep(target);
      if (client.destroyed || this.#isClosed) return void target.destroy();
      // An orderly end is passed on by the pipe, after what was sent before it.
      client.on("error", () => target.destroy());
      target.on("error", () => client.destroy());
      client.pipe(target).pipe(client);
    });
  }

  #keep(socket: Socket): void {
    socket.allowHalfOpen = true;
    socket.setNoDelay().on("error", () => {});
    this.#sockets.add(socket.once("close", () => this.#sockets.delete(socket)));
  }
}
