// Bundles the HTML report's own code for browsers, and gives it to the program as text.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Rolldown } from "tsdown";

const name = "virtual:page";
const folder = fileURLToPath(new URL("../src/report/html/page", import.meta.url));

export function inlinePage() {
  return {
    name: "inline-page",
    resolveId: { order: "pre", filter: { id: /^virtual:page$/ }, handler: () => `\0${name}` },
    load: {
      filter: { id: /virtual:page$/ },
      async handler() {
        const { output } = await Rolldown.build({
          input: join(folder, "main.ts"),
          platform: "browser",
          write: false,
          output: { format: "iife", minify: true },
        });
        const sheets = readdirSync(join(folder, "styles")).sort();
        const style = sheets.map((sheet) => readFileSync(join(folder, "styles", sheet), "utf8")).join("");
        // A browser turns CRLF into LF before it checks the digest, so no such space may be left.
        const texts = { script: output[0].code, style: style.replace(/\s+/g, " ") };
        return Object.entries(texts)
          .map(([key, text]) => `export const ${key} = ${JSON.stringify(text)};`)
          .join("\n");
      },
    },
  };
}
