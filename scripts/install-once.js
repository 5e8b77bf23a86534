// Lets `npm test`, `npm run build` and `npm run demo` work alone in a fresh clone.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  // kubernetes-models warns that it wants Node.js 22, but the build only reads its type declarations.
  const quiet = ["--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync("npm", ["ci", "--include=dev", "--ignore-scripts", ...quiet], { stdio: "inherit" });
}
