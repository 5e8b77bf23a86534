// Tells a file that a test uses as data from one that was meant as a step, where its name leaves that open.

import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { attempt } from "../../util/errors.ts";
import { escapeRegExp } from "../../util/regexp.ts";
import { listFolder } from "./files.ts";

const maxBytes = 2 ** 20;

function textOf(file: string): string {
  const stats = attempt(() => statSync(file));
  return (stats?.isFile() && stats.size <= maxBytes && attempt(() => readFileSync(file, "utf8"))) || "";
}

export const fileMatches = (file: string, pattern: RegExp): boolean => pattern.test(textOf(file));

/** Goes by the text, so that a manifest with a mistake in it still counts, and is then refused. */
export function holdsObjects(file: string): boolean {
  const text = textOf(file).replaceAll("\0", "");
  return (
    /^[^#\n]*\bapiVersion"?\s*:/m.test(text) &&
    !/^kind:\s*["']?(Kustomization|Component)\b/m.test(text) &&
    /\bkind"?\s*:/.test(text)
  );
}

/** The names that the files of some folders mention. They are read when first asked. */
export class Mentions {
  #texts: Map<string, string> | undefined;

  constructor(private readonly folders: () => string[]) {}

  /** Whether a file other than `except` names this file or relative path, outside a comment. */
  has(name: string, except?: string): boolean {
    this.#texts ??= this.#read();
    const pattern = new RegExp(`(?<![\\w.-])${escapeRegExp(name)}(?![\\w.-])`);
    for (const [file, text] of this.#texts)
      if (file !== except && text.includes(name) && pattern.test(text)) return true;
    return false;
  }

  #read(): Map<string, string> {
    const files = this.folders().flatMap((folder) => listFolder(folder).map(({ name }) => join(folder, name)));
    const code = files.filter((file) => !/^readme|\.md$/i.test(basename(file)));
    return new Map(code.map((file) => [file, textOf(file).replace(/^\s*#.*/gm, "")]));
  }
}
