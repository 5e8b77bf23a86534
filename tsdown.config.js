import { defineConfig } from "tsdown";
import { bundledLicences } from "./scripts/bundled-licences.js";
import { inlinePage } from "./scripts/inline-page.js";
import { kubernetesSchemas, schemaPackages } from "./scripts/kubernetes-schemas.js";

// Most runs need these, and Node takes far longer to load their many files than one.
const bundled = ["@peculiar/x509", "commander", "fastest-levenshtein", "js-yaml", "picocolors", "zod"];
const neededByThose = [/^@peculiar\//, "asn1js", "tslib", "tsyringe"];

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
  deps: { alwaysBundle: bundled, onlyBundle: [...bundled, ...neededByThose] },
  plugins: [inlinePage(), kubernetesSchemas(), bundledLicences(schemaPackages)],
  logLevel: "warn",
});
