import dns from "node:dns/promises";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { sleep, unlessAborted } from "../../util/time.ts";

// As in Go's dialer.
const nextAttemptMs = 300;

/** Starts on a host's addresses in turn, and takes the first to connect. Node's own would drop each after 250 ms. */
export async function connectTcp(host: string, port: number, signal: AbortSignal): Promise<Socket> {
  const found = await unlessAborted(dns.lookup(host, { all: true }), signal);
  // The other family goes second, in case the first has no route.
  const other = found.findIndex(({ family }) => family !== found[0]?.family);
  if (other > 1) found.splice(1, 0, ...found.splice(other, 1));
  const sockets: Socket[] = [];
  const attempts: Promise<Socket>[] = [];
  let winner: Socket | undefined;
  try {
    for (const { address } of found) {
      const socket = connect({ host: address, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 15_000 });
      sockets.push(socket.on("error", () => {}));
      attempts.push(once(socket, "connect").then(() => socket));
      if (attempts.length === found.length) break;
      if (await Promise.race([Promise.any(attempts).catch(() => {}), sleep(nextAttemptMs, signal)])) break;
    }
    const first = Promise.any(attempts).catch(({ errors }) => Promise.reject(errors[0]));
    winner = await unlessAborted(first, signal);
    return winner;
  } finally {
    for (const socket of sockets) if (socket !== winner) socket.destroy();
  }
}
