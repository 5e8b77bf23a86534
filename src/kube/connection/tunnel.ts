// Turns a socket to a proxy into a socket to the server behind it.
import { once } from "node:events";
import { type IncomingMessage, request, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { messageOf } from "../../util/errors.ts";
import { basicAuthorization, hostOf, loginOf, portOf } from "./address.ts";
import { TransportError } from "./transport-error.ts";

export function isSocks(proxy: URL): boolean {
  return proxy.protocol.startsWith("socks");
}

export function proxyHeaders(proxy: URL): Record<string, string> {
  const login = loginOf(proxy);
  return login ? { "proxy-authorization": basicAuthorization(login) } : {};
}

export async function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  if (isSocks(proxy)) return openSocksTunnel(socket, proxy, server);
  const target = `${server.hostname}:${portOf(server)}`;
  const headers = { host: target, connection: "keep-alive", ...proxyHeaders(proxy) };
  const connect = request({ method: "CONNECT", path: target, headers, createConnection: () => socket }).end();
  const [{ statusCode = 0 }] = (await once(connect, "connect")) as [IncomingMessage];
  if (statusCode === 200) return;
  const permanent = statusCode < 500 && statusCode !== 408 && statusCode !== 429;
  throw new TransportError(`the proxy answered ${statusCode} ${STATUS_CODES[statusCode] ?? ""}`.trim(), { permanent });
}

async function openSocksTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const { SocksClient } = await import("socks");
  const login = loginOf(proxy);
  try {
    await SocksClient.createConnection({
      command: "connect",
      existing_socket: socket,
      proxy: { type: 5, host: hostOf(proxy), port: portOf(proxy), userId: login?.username, password: login?.password },
      destination: { host: hostOf(server), port: portOf(server) },
    });
  } catch (error) {
    // Only the message is kept: the library's error carries the password.
    const message = messageOf(error);
    throw new TransportError(message, { permanent: /authentication|NotAllowed/i.test(message) });
  }
}
