import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { build } from "tsdown";
import { expect, test } from "vitest";
import { accessTo, folderWith, protocols, serve, startProxy } from "../../unit/connection/support.js";

// Reads a reply, then two more whose ends come late, and never closes its connections.
const program = `
const { Connection } = await import(process.argv[1]);
for (const access of JSON.parse(process.argv[2])) {
  const connection = new Connection(access, { env: {} });
  for (const path of ["/", "/late", "/late"]) process.stdout.write((await connection.request({ method: "GET", path })).body);
  (await connection.stream({ method: "GET", path: "/endless" })).body.destroy();
  await connection.request({ method: "GET", path: "/" });
}`;

test("a connection keeps the process alive while a request is open, and no longer", async () => {
  const outDir = folderWith();
  const entry = fileURLToPath(new URL("../../../src/kube/connection/connection.ts", import.meta.url));
  await build({ config: false, entry, outDir, fixedExtension: true, dts: false, logLevel: "error" });
  const handle = ({ url }, response) => {
    response.write("<");
    if (url !== "/endless") setTimeout(() => response.end(">"), url === "/late" ? 30 : 0);
  };
  const accesses = [];
  const proxy = await startProxy("https");
  for (const protocol of protocols) {
    const { cluster } = await serve(protocol, handle, { keepAliveTimeout: 0 });
    accesses.push(accessTo(cluster));
    if (protocol !== "http") accesses.push(accessTo({ ...cluster, "proxy-url": proxy.url() }));
  }
  const args = [
    "--input-type=module",
    "-e",
    program,
    pathToFileURL(join(outDir, "connection.mjs")),
    JSON.stringify(accesses),
  ];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 20_000 });
  expect(stdout).toBe("<>".repeat(15));
});
