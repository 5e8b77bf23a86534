import { defineConfig } from "tsdown";
import { inlinePage } from "./scripts/inline-page.js";

export default defineConfig({
  entry: {
    index: "src/api/index.ts",
    seatrial: "src/cli/main.ts",
    "seatrial-simulator": "src/local/simulator/main.ts",
  },
  copy: ["suites"],
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  plugins: [inlinePage()],
  logLevel: "warn",
});
