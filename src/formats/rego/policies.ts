// Rego that checks may import.
import { type Module, packageOf, startOf } from "../../checks/rego/module.ts";
import { normalize } from "../../languages/yaml/split.ts";
import { UserError } from "../../util/errors.ts";
import { readText } from "../../util/text.ts";
import { filesAt } from "./files.ts";

export function readModule(file: string): Module {
  return { text: normalize(readText(file)), source: { file, line: 1 } };
}

export function readPolicies(paths: readonly string[]): Module[] {
  return filesAt(paths, "policies").map((file) => {
    const module = readModule(file);
    if (!packageOf(module)) throw new UserError("a policy is Rego that starts with a package line", startOf(module));
    return module;
  });
}
