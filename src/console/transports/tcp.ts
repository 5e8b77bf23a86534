// Telnet, and a serial line behind ser2net or any other TCP server.
import type { Socket } from "node:net";
import { connectTcp } from "../../kube/connection/tcp.ts";
import type { ConsoleTarget } from "../../plan/dialogue.ts";
import { codeOf, messageOf, UserError } from "../../util/errors.ts";
import { TimeoutError } from "../../util/time.ts";
import { formatAddress } from "../definition/address.ts";
import { isNegotiation, mayStartNegotiation, Telnet } from "./telnet.ts";
import { type Transport, writeTo } from "./transport.ts";

const reasons: Record<string, string> = {
  ECONNREFUSED: "the connection was refused",
  ECONNRESET: "the connection was reset",
  ENOTFOUND: "there is no such host",
  EHOSTUNREACH: "there is no route to the host",
  ENETUNREACH: "there is no route to the network",
};

export const networkReason = (error: unknown) => reasons[codeOf(error) ?? ""] ?? messageOf(error);

export async function dial(host: string, port: number, signal: AbortSignal): Promise<Socket> {
  try {
    return await connectTcp(host, port, signal);
  } catch (error) {
    throw signal.aborted && !(error instanceof TimeoutError) ? error : new UserError(networkReason(error));
  }
}

export function tcpTransport(target: ConsoleTarget & { type: "tcp" | "telnet" }): Transport {
  const { type, host, port } = target;
  return {
    description: `${type} ${formatAddress(host, port)}`,
    kind: type === "telnet" ? "telnet" : "serial",
    async open({ onData, onClose }, signal) {
      const socket = await dial(host, port, signal);
      // A server that never reads must not make our answers pile up.
      const telnet = new Telnet((bytes) => socket.writableNeedDrain || socket.write(bytes));
      // ser2net may speak telnet too, and says so at once. On a raw line, the same bytes later are noise.
      let speaksTelnet = type === "telnet" ? true : undefined;
      let held: Uint8Array = Buffer.alloc(0);
      let reason = "the server closed the connection";
      socket
        .on("data", (chunk: Uint8Array) => {
          const bytes = speaksTelnet === undefined ? Buffer.concat([held, chunk]) : chunk;
          held = bytes;
          if (speaksTelnet === undefined && mayStartNegotiation(bytes)) return;
          speaksTelnet ??= isNegotiation(bytes[0], bytes[1] ?? 0);
          onData(speaksTelnet ? telnet.decode(bytes) : bytes);
        })
        .on("error", (error) => {
          reason = networkReason(error);
        })
        .on("close", () => onClose(reason));
      return {
        ending: target.type === "telnet" ? "\r" : target.endr ? "\r\n" : "\n",
        // UTF-8 never holds the byte that telnet would need doubled.
        write: (bytes) => writeTo(socket, bytes),
        close: () => void socket.destroy(),
      };
    },
  };
}
