// A host with several addresses. Linux drops a SYN while a listener's queue is full, which makes an address slow.
import { spawn } from "node:child_process";
import dns from "node:dns";
import { once } from "node:events";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { dial } from "../../../src/console/transports/tcp.ts";
import { connectTcp } from "../../../src/kube/connection/tcp.ts";
import { urlProbe } from "../../../src/monitors/sampling/probes.ts";
import { download } from "../../../src/util/download.ts";
import { sleep } from "../../../src/util/time.ts";

const program = `const server = require("node:http").createServer((_, response) => response.end("far"));
server.listen({ host: "127.0.0.1", port: 0, backlog: 1 }, () => console.log(String(server.address().port)));`;

/** `far.test` is 127.0.0.1, which answers only after `resume`, and then 127.0.0.2. */
async function farHost() {
  const child = spawn(process.execPath, ["-e", program]);
  onTestFinished(() => child.kill("SIGKILL"));
  const port = Number((await once(child.stdout, "data"))[0]);
  child.kill("SIGSTOP");
  for (let queued = 0; queued < 2; queued++) {
    const filler = net.connect(port, "127.0.0.1").on("error", () => {});
    onTestFinished(() => filler.destroy());
    await once(filler, "connect");
  }
  const second = net.createServer((socket) => socket.on("error", () => {}));
  await once(second.listen(port, "127.0.0.2"), "listening");
  const addresses = ["127.0.0.1", "127.0.0.2"].map((address) => ({ address, family: 4 }));
  vi.spyOn(dns.promises, "lookup").mockResolvedValue(addresses);
  vi.spyOn(dns, "lookup").mockImplementation((_host, _options, done) => setImmediate(done, null, addresses));
  onTestFinished(() => {
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
    second.close();
  });
  return { port, second, child, resume: () => sleep(600).then(() => child.kill("SIGCONT")) };
}

async function addressReached(port) {
  const socket = await connectTcp("far.test", port, new AbortController().signal);
  onTestFinished(() => socket.destroy());
  return socket.remoteAddress;
}

test("a slow address is not dropped for one that fails", async () => {
  const { port, second, resume } = await farHost();
  second.close();
  expect((await Promise.all([addressReached(port), resume()]))[0]).toBe("127.0.0.1");
});

test("an address that never answers does not hold up the next", async () => {
  expect(await addressReached((await farHost()).port)).toBe("127.0.0.2");
});

test("when every address fails, the first one's error is given", async () => {
  const { port, second, child } = await farHost();
  second.close();
  child.kill("SIGKILL");
  await once(child, "exit");
  await expect(addressReached(port)).rejects.toMatchObject({ code: "ECONNREFUSED", address: "127.0.0.1" });
});

test("a download waits for a slow address too", async () => {
  const { port, second, resume } = await farHost();
  second.close();
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "*");
  const [body] = await Promise.all([buffer(download(`http://far.test:${port}/`, { maxBytes: 100 })), resume()]);
  expect(String(body)).toBe("far");
});

test.for([
  ["a console", async (port, signal) => (await dial("far.test", port, signal)).destroy()],
  [
    "a monitor's probe",
    (port, signal) => urlProbe({ url: new URL(`http://far.test:${port}`), contains: "far" }, "new", signal)(signal),
  ],
])("%s waits for a slow address too", async ([, reach]) => {
  const { port, second, resume } = await farHost();
  second.close();
  await expect(Promise.all([reach(port, new AbortController().signal), resume()])).resolves.toBeDefined();
});
