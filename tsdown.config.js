import { defineConfig } from "tsdown";

export default defineConfig({
  entry: { seatrial: "src/cli/main.ts", "seatrial-simulator": "src/local/simulator/main.ts" },
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  logLevel: "warn",
});
