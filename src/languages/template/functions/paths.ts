import { posix, sep } from "node:path";
import { unsupported } from "../errors.ts";
import type { GoValue } from "../go/values.ts";
import { type Functions, fn } from "./signature.ts";

function clean(path: string): string {
  return posix.normalize(path).replace(/(?<!^)\/$/, "");
}

function base(path: string): string {
  return path === "" ? "." : posix.basename(path) || "/";
}

function dir(path: string): string {
  return clean(path.slice(0, path.lastIndexOf("/") + 1));
}

function ext(path: string): string {
  const dot = path.lastIndexOf(".");
  return dot > path.lastIndexOf("/") ? path.slice(dot) : "";
}

const native = (operate: (path: string) => GoValue) =>
  fn(["string"], (path) => {
    if (sep !== "/") throw unsupported("Windows paths");
    return operate(path);
  });

export const paths: Functions = {
  base: fn(["string"], base),
  dir: fn(["string"], dir),
  clean: fn(["string"], clean),
  ext: fn(["string"], ext),
  isAbs: fn(["string"], posix.isAbsolute),
  osBase: native(base),
  osDir: native(dir),
  osClean: native(clean),
  osExt: native(ext),
  osIsAbs: native(posix.isAbsolute),
};
