// Writes the files that are generated from the flag table and the schemas.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createViteServer } from "vitest/node";

const root = fileURLToPath(new URL("..", import.meta.url));

// Node 20 cannot import TypeScript by itself.
const vite = await createViteServer({
  root,
  configFile: false,
  optimizeDeps: { noDiscovery: true },
  server: { middlewareMode: true, ws: false, watch: null },
});
try {
  const { generatedFiles } = await vite.ssrLoadModule("/scripts/docs/files.js");
  for (const [file, text] of Object.entries(generatedFiles)) writeFileSync(join(root, file), text);
} finally {
  await vite.close();
}
