import { once } from "node:events";
import { createServer } from "node:net";
import { loopback, onFreePort } from "../local/ports.ts";

export interface HeldPort {
  port: number;
  release(): Promise<void>;
}

/** A free port, kept from other programs until its controller starts, which may be a long build later. */
export function holdFreePort(): Promise<HeldPort> {
  return onFreePort(async (port) => {
    const server = createServer((socket) => socket.destroy()).listen(port, loopback);
    await once(server.unref(), "listening");
    return { port, release: () => new Promise<void>((resolve) => server.close(() => resolve())) };
  });
}
