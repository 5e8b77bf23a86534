// `controlPlaneArgs`: more flags for an API server that the run starts.
import { resolve } from "node:path";
import type { Locate } from "../data/positions.ts";
import { UserError, type Warn } from "../util/errors.ts";

// They keep the server private, and let the run reach it.
const ours = /^(etcd-servers|bind-address|secure-port|tls-cert-file|tls-private-key-file|client-ca-file)$/;
const namesPath = /-(file|path|dir)$|^(authentication|authorization|encryption-provider)-config$/;

/** Each as `--name` or `--name=value`. Paths become absolute, as the server runs in a folder of its own. */
export function apiServerFlagsOf(words: string[], at: Locate, warn: Warn): string[] {
  return words.flatMap((word, index) => {
    const source = at("controlPlaneArgs", index);
    const [, name, value] = /^--([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (name === undefined)
      throw new UserError(
        `controlPlaneArgs: write ${JSON.stringify(word)} as one item of the form --name=value`,
        source,
      );
    if (value?.includes("{{")) {
      warn(`controlPlaneArgs: --${name} is left out, as it is a template for envtest`, source);
      return [];
    }
    if (ours.test(name.replaceAll("_", "-")))
      throw new UserError(`controlPlaneArgs cannot change --${name}, which seatrial sets; remove it`, source);
    return namesPath.test(name) && value && value !== "-" ? `--${name}=${resolve(value)}` : word;
  });
}
