// Merges kubeconfig files: the first to define a name, or to set current-context, wins.
import { accessSync, constants, statSync } from "node:fs";
import { readYamlFile } from "../../languages/yaml/read.ts";
import { reasonOf, UserError } from "../../util/errors.ts";
import { Field } from "./kubeconfig-field.ts";

export interface Kubeconfig {
  files: readonly string[];
  currentContext?: Field;
  cluster: Map<string, Field>;
  context: Map<string, Field>;
  user: Map<string, Field>;
}

export function mergeKubeconfigs(files: readonly string[]): Kubeconfig {
  const merged: Kubeconfig = { files, cluster: new Map(), context: new Map(), user: new Map() };
  for (const root of files.flatMap(readRoot)) {
    if ((root.get("kind").text() ?? "Config") !== "Config") throw root.get("kind").error("must be Config");
    if (root.get("current-context").text()) merged.currentContext ??= root.get("current-context");
    for (const kind of ["cluster", "context", "user"] as const) {
      const names = new Set<string>();
      for (const item of root.get(`${kind}s`).items()) {
        const name = item.get("name").text() ?? "";
        if (names.has(name)) throw item.get("name").error(`repeats "${name}"`);
        names.add(name);
        if (!merged[kind].has(name)) merged[kind].set(name, item.get(kind));
      }
    }
  }
  return merged;
}

/** Reads only the first non-empty document, as client-go does. */
function readRoot(file: string): Field[] {
  requireReadable(file);
  try {
    const [document] = readYamlFile(file, { lenient: true });
    return document ? [new Field(file, document)] : [];
  } catch (error) {
    if (!(error instanceof UserError) || !/\btag\b|!/.test(error.message)) throw error;
    // These messages quote a YAML tag, which here is most likely an unquoted password.
    throw new UserError('invalid YAML: quote a value that starts with "!"', error.source);
  }
}

function requireReadable(file: string): void {
  try {
    accessSync(file, constants.R_OK);
    if (statSync(file).isDirectory()) throw new Error("it is a folder");
  } catch (error) {
    throw new UserError(`cannot read the kubeconfig: ${reasonOf(error)}`, { file });
  }
}
