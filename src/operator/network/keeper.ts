// The program that keeps a network namespace alive. It opens sockets there, and hands them to the run.
import type { Server, Socket } from "node:net";

export interface SocketRequest {
  id: number;
  action: "listen" | "connect";
  host: string;
  port: number;
}

/** Comes with the socket, unless there is an error. The id 0 says that the program has started. */
export interface SocketReply {
  id: number;
  error?: string;
}

/** It runs from its text, so it can use nothing else of this file. */
function keep(): void {
  const net = process.getBuiltinModule("node:net");
  const reply = (message: SocketReply, handle?: Server | Socket, then?: () => void) =>
    process.send?.(message, handle, {}, then);
  process.on("message", ({ id, action, host, port }: SocketRequest) => {
    const fail = (error: Error) => reply({ id, error: error.message || `cannot connect to ${host}:${port}` });
    if (action === "listen") {
      const server = net.createServer().on("error", fail);
      server.listen(port, host, () => reply({ id }, server, () => server.close()));
    } else {
      // Paused, it reads nothing that the run should get.
      const socket = new net.Socket().pause().on("error", fail);
      socket.connect(port, host, () => reply({ id }, socket));
    }
  });
  // This comes even if the run is killed.
  process.on("disconnect", () => process.exit());
  reply({ id: 0 });
}

export const keeperCommand = [process.execPath, "--eval", `(${keep})()`];
