import { defineConfig } from "tsdown";
import { inlinePage } from "./scripts/inline-page.js";

export default defineConfig({
  entry: { seatrial: "src/cli/main.ts", "seatrial-simulator": "src/local/simulator/main.ts" },
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  plugins: [inlinePage()],
  logLevel: "warn",
});
