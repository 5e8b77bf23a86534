// Writes the licences of the libraries that are bundled into the program, which ask to go with every copy.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

function licenceOf(name) {
  const folder = fileURLToPath(new URL(`../node_modules/${name}`, import.meta.url));
  const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one));
  return `# ${name}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
}

export function bundledLicences(names) {
  return {
    name: "bundled-licences",
    generateBundle() {
      this.emitFile({ type: "asset", fileName: "LICENSES.txt", source: names.map(licenceOf).join("\n") });
    },
  };
}
