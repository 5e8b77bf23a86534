import { defineConfig } from "tsdown";
import { bundledLicences } from "./scripts/bundled-licences.js";
import { inlinePage } from "./scripts/inline-page.js";
import { kubernetesSchemas, schemaPackages } from "./scripts/kubernetes-schemas.js";

// Every run needs these, and Node takes far longer to load their many files than one.
const bundled = ["commander", "fastest-levenshtein", "js-yaml", "picocolors", "picomatch", "zod"];

export default defineConfig({
  entry: {
    index: "src/api/index.ts",
    seatrial: "src/cli/main.ts",
    "seatrial-controllers": "src/local/controllers/main.ts",
    "seatrial-node-agent": "src/local/node/agent.ts",
    "seatrial-simulator": "src/local/simulator/main.ts",
  },
  copy: ["suites"],
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  // The compiler writes the types, and only for a package.
  dts: false,
  deps: { alwaysBundle: bundled, onlyBundle: bundled },
  plugins: [inlinePage(), kubernetesSchemas(), bundledLicences([...bundled, ...schemaPackages])],
  logLevel: "warn",
});
