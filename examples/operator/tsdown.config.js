import { defineConfig } from "tsdown";

export default defineConfig({
  entry: { operator: "src/main.ts" },
  platform: "node",
  fixedExtension: false,
  dts: false,
  deps: { neverBundle: ["@kubernetes/client-node"] },
});
