// Reading the files of one case, which may be templates.

import type { Manifest } from "../../checks/differences.ts";
import { parseYaml } from "../../languages/yaml/read.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { readText } from "../../util/text.ts";
import { expand } from "../common/command-line.ts";
import type { Reader } from "../common/files.ts";
import { readLocation, readManifests, toManifests } from "./documents.ts";
import type { Settings } from "./settings.ts";

export interface CaseReader extends Reader {
  settings: Settings;
  directory: string;
  namespace: string;
  /** Gathers the files that were read. */
  files: string[];
}

export async function readFile(path: string, isTemplate: boolean, reader: CaseReader): Promise<Manifest[]> {
  const { namespace, settings } = reader;
  reader.files.push(path);
  if (!isTemplate) return readManifests(path);
  const { renderTemplate } = await import("../../languages/template/render.ts");
  const { text, sourceLine } = renderTemplate(readText(path), path, {
    Namespace: namespace,
    Vars: settings.templateVars,
  });
  return toManifests(parseYaml(text, path, { sourceLine }));
}

/** An entry of a TestStep's list. Only under seatrial/v1 does it know `$NAMESPACE`. */
export function readListed(
  written: string,
  source: Source,
  isExtended: boolean,
  reader: CaseReader,
): Promise<Manifest[]> {
  const location = expand(written, isExtended ? { ...process.env, NAMESPACE: reader.namespace } : process.env);
  if (location === "") throw new UserError(`${JSON.stringify(written)} names no file`, source);
  return readLocation(location, reader.directory, reader, source, (path) =>
    readFile(path, /\.gotmpl\.ya?ml$/i.test(path), reader),
  );
}
