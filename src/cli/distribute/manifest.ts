// `manifest job` and `manifest sonobuoy`.

import { dump } from "js-yaml";
import type { JsonMap } from "../../data/json.ts";
import { jobObjects, maxBundleBytes } from "../../distribute/job/manifest.ts";
import type { Cargo } from "../../distribute/pod.ts";
import { maxPluginBundleBytes, pluginDefinition } from "../../distribute/sonobuoy/plugin.ts";
import { sensitiveName } from "../../record/secret-forms.ts";
import { linesOf } from "../../report/text.ts";
import { formatSource, type Source, UserError } from "../../util/errors.ts";
import type { Argument } from "../arguments.ts";
import { exitCodes } from "../exit.ts";
import type { TestFlags } from "../flags.ts";
import { loadCargo } from "./cargo.ts";
import { readOrder } from "./order.ts";
import type { JobFlags } from "./register.ts";

type Flags = TestFlags & JobFlags & { name: string };

const say = (text: string) => void process.stderr.write(`${linesOf(text).join("\n")}\n`);
const warn = (message: string, source?: Source) =>
  say(`warning: ${source ? `${formatSource(source)}: ` : ""}${message}`);

async function cargoFor(directories: string[], flags: Flags, given: Argument[], maxBytes: number): Promise<Cargo> {
  return loadCargo(await readOrder(directories, flags, given, warn), { warn, say, maxBytes });
}

function print(documents: JsonMap[]): number {
  process.stdout.write(documents.map((document) => dump(document, { lineWidth: -1, noRefs: true })).join("---\n"));
  return exitCodes.passed;
}

export async function job(directories: string[], flags: Flags, given: Argument[]): Promise<number> {
  const cargo = await cargoFor(directories, flags, given, maxBundleBytes);
  return print(jobObjects(cargo, flags));
}

export async function sonobuoy(directories: string[], flags: Flags, given: Argument[]): Promise<number> {
  const cargo = await cargoFor(directories, flags, given, maxPluginBundleBytes);
  if (cargo.secretWords.length > 0 || Object.keys(cargo.env).some((name) => sensitiveName.test(name)))
    throw new UserError(
      "a plugin definition has no place for a Secret, and would hold secret values in plain text; leave them out, or use manifest job",
    );
  return print([pluginDefinition(cargo, flags.name)]);
}
