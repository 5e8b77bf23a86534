// kuttl's `*.gotmpl.yaml` files: Go's text/template with the Sprig functions.
import { basename } from "node:path";
import type { JsonMap } from "../../data/json.ts";
import { UserError } from "../../util/errors.ts";
import { decodeUtf8, encodeUtf8 } from "../go/text.ts";
import { TemplateError } from "./errors.ts";
import { fromJson } from "./go/json.ts";
import { Environment } from "./go/values.ts";
import type { Rendered } from "./interpreter.ts";
import { interpret } from "./interpreter.ts";
import { checkBytes, resetSteps } from "./limits.ts";
import { parseTemplate } from "./parser.ts";

export type { Rendered };

/** `data` is copied, so no template sees what another did to `.Vars`. */
export function renderTemplate(source: string, file: string, data: { Namespace: string; Vars: JsonMap }): Rendered {
  try {
    resetSteps();
    checkBytes(Buffer.byteLength(source));
    const name = encodeUtf8(basename(file));
    const fields = new Map([
      ["Namespace", encodeUtf8(data.Namespace)],
      ["Vars", fromJson(data.Vars)],
    ]);
    // YAML ignores a byte order mark; left in, it would tie the first line of output to line 1.
    return interpret(parseTemplate(source.replace(/^\ufeff/, ""), name), name, new Environment(fields));
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    throw new UserError(decodeUtf8(error.message), { file, line: error.line ?? 1 });
  }
}
