import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createViteServer } from "vitest/node";

export const bin = resolve(process.env.SEATRIAL_TEST_BIN ?? "dist/seatrial.js");

export const scratch = mkdtempSync(join(tmpdir(), "bench-shards-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** Node 20 cannot import TypeScript by itself. */
const vite = await createViteServer({
  configFile: false,
  cacheDir: join(scratch, "vite"),
  optimizeDeps: { noDiscovery: true },
  server: { middlewareMode: true, ws: false, watch: null },
});
export const importSource = (path) => vite.ssrLoadModule(resolve(path));
