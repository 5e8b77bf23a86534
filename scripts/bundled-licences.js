// Writes the licences of the libraries that are bundled into the program, which ask to go with every copy.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

function licenceOf(folder) {
  const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one));
  return `# ${folder.split("node_modules/").at(-1)}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
}

/** `others` are packages from which the build takes data, and no module. */
export function bundledLicences(others) {
  return {
    name: "bundled-licences",
    generateBundle(_, bundle) {
      const modules = Object.values(bundle).flatMap(({ moduleIds = [] }) => moduleIds);
      const folders = new Set([
        ...modules.flatMap((id) => /^\/.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []).sort(),
        ...others.map((name) => fileURLToPath(new URL(`../node_modules/${name}`, import.meta.url))),
      ]);
      this.emitFile({ type: "asset", fileName: "LICENSES.txt", source: [...folders].map(licenceOf).join("\n") });
    },
  };
}
