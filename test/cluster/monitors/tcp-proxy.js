// A loopback relay to a server on this machine, which can turn away new connections, cut open ones, or stand still.
import { once } from "node:events";
import { connect, createServer } from "node:net";

export async function startTcpProxy(target) {
  const { hostname, port } = new URL(target);
  const sockets = new Set();
  let state = "open";
  let accepted = 0;
  const server = createServer({ noDelay: true }, (client) => {
    if (state === "refusing") return client.resetAndDestroy();
    accepted++;
    const upstream = connect({ host: hostname, port, noDelay: true });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from.on("data", (chunk) => to.write(chunk)).on("error", () => {});
      from.on("close", () => sockets.delete(from) && to.destroy());
      if (state === "frozen") from.pause();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const enter = (next, act) => {
    state = next;
    for (const socket of sockets) act?.(socket);
  };
  const cut = () => enter(state, (socket) => socket.destroy());
  return {
    url: `https://127.0.0.1:${server.address().port}`,
    accepted: () => accepted,
    refuse: () => enter("refusing"),
    freeze: () => enter("frozen", (socket) => socket.pause()),
    restore: () => enter("open", (socket) => socket.resume()),
    cut,
    close() {
      server.close();
      cut();
    },
  };
}
