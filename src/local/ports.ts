import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { messageOf, UserError } from "../util/errors.ts";

export const loopback = "127.0.0.1";

const attempts = 5;

async function freePort(): Promise<number> {
  const server = createServer().listen(0, loopback);
  await once(server, "listening").catch((error) => {
    throw new UserError(`cannot find a free port on ${loopback}: ${messageOf(error)}`);
  });
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Another program can take a free port before ours binds it, so `listen` is tried again when it fails that way. */
export async function onFreePort<T>(listen: (port: number) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await listen(await freePort());
    } catch (error) {
      if (attempt === attempts || !messageOf(error).includes("address already in use")) throw error;
    }
  }
}
