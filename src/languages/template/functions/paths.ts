import { posix, sep } from "node:path";
import { capitalized } from "../../../util/words.ts";
import { unsupported } from "../errors.ts";
import type { GoValue } from "../go/values.ts";
import { type Functions, fn } from "./signature.ts";

function clean(path: string): string {
  return posix.normalize(path).replace(/(?<!^)\/$/, "");
}

const operations: Record<string, (path: string) => GoValue> = {
  clean,
  base: (path) => (path === "" ? "." : posix.basename(path) || "/"),
  dir: (path) => clean(path.slice(0, path.lastIndexOf("/") + 1)),
  ext: (path) => (path.lastIndexOf(".") > path.lastIndexOf("/") ? path.slice(path.lastIndexOf(".")) : ""),
  isAbs: posix.isAbsolute,
};

const native = (operate: (path: string) => GoValue) =>
  fn(["string"], (path) => {
    if (sep !== "/") throw unsupported("Windows paths");
    return operate(path);
  });

export const paths: Functions = {};
for (const [name, operate] of Object.entries(operations)) {
  paths[name] = fn(["string"], operate);
  paths[`os${capitalized(name)}`] = native(operate);
}
