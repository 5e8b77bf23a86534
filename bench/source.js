// Node 20 cannot import TypeScript by itself.
import { join, resolve } from "node:path";
import { createViteServer } from "vitest/node";
import { scratch } from "./support.js";

const vite = await createViteServer({
  configFile: false,
  cacheDir: join(scratch, "vite"),
  optimizeDeps: { noDiscovery: true },
  server: { middlewareMode: true, ws: false, watch: null },
});
export const importSource = (path) => vite.ssrLoadModule(resolve(path));
