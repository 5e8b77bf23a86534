// The forms in which a secret value appears in other text, for the record's masker and the console's. The two search
// apart: the record must find whole forms of thousands of values, and a stream the starts of a few.

import { unescape as unescapeUrl } from "node:querystring";
import { base64Forms, urlSafe } from "../data/masking.ts";

export const sensitiveName = /pass|pwd|secret|token|key|credential|auth|\bpin\b/i;

const assignment =
  /(?:^|[\s{,;&?])["']?([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|([^\s,;&"'{[]+))/gm;
const setting = /^(?:-\s+)?["']?([\w.-]+)["']?\s*(?::\s|:$|=(?!=*$))\s*(.*)$/;

/** The secrets inside a value that is a file or a URL, each of which may be printed by itself. */
export function secretsWithin(value: string): string[] {
  const lines = value.includes("\n") ? value.split("\n").map((line) => line.trim()) : [];
  // Masking `enabled: true` or `kind: Config` everywhere would garble the output, and hide nothing.
  const distinctive = lines.filter((line) => {
    const [, key = "", rest] = setting.exec(line) ?? [];
    return rest === undefined
      ? line.length >= 8 && !line.startsWith("-----")
      : rest.length >= 12 && !/^(apiVersion|kind|name|namespace)$/.test(key);
  });
  const assigned = [...value.matchAll(assignment)].flatMap(([, key = "", ...values]) =>
    /(pass(word|wd|phrase)?|pwd|secret|token|key|auth)$/i.test(key) ? (values.find(Boolean) ?? []) : [],
  );
  const inUrls = [...value.matchAll(/:\/\/[^\s:@/]*:([^\s@/]+)@/g)].map(([, password = ""]) => unescapeUrl(password));
  return [...distinctive, ...assigned, ...inUrls];
}

/** As JSON, Go and YAML quote it. */
export function quotedForms(value: string): string[] {
  const json = JSON.stringify(value).slice(1, -1);
  const go = json.replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
  return [json, go, JSON.stringify(json).slice(1, -1), value.replaceAll("'", "''")];
}

/** Also each line of a long one, because the base64 command wraps its output. */
export function encodedForms(bytes: Buffer): string[] {
  const lines = (form: string) => (form.length > 76 ? (form.match(/.{12,76}/g) ?? []) : []);
  const whole = bytes.toString("base64");
  return [...base64Forms(bytes, 7), ...lines(whole), ...lines(urlSafe(whole))];
}

/** Shorter pieces of an encoding would turn up in any text by chance. */
const minEncoded = 3;

/** A secret's lines and encodings, as a device may show them. */
export function terminalForms(secret: string): string[] {
  const lines = secret.split(/[\r\n]+/).map((line) => line.trim());
  const bytes = Buffer.from(secret);
  if (lines.every((line) => line === "")) return [];
  // `echo` adds a newline, and URLs drop the padding.
  const echoed = Buffer.from(`${secret}\n`).toString("base64");
  const unpadded = [bytes.toString("base64url"), urlSafe(echoed).replaceAll("=", "")];
  const encoded = [...base64Forms(bytes, minEncoded), echoed, ...unpadded].filter(({ length }) => length >= minEncoded);
  const hex = bytes.length >= minEncoded ? [bytes.toString("hex"), bytes.toString("hex").toUpperCase()] : [];
  return [...new Set([...lines.filter(Boolean), ...encoded, ...hex])];
}

const knownSpellings = new Map<string, string[]>();

/** One character as itself, and as a URL, JSON or a shell escapes it. */
export function spellingsOf(character: string): string[] {
  let spellings = knownSpellings.get(character);
  if (spellings) return spellings;
  const percent = Buffer.from(character).toString("hex").replace(/../g, "%$&");
  const units = character.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const all = [character, percent, percent.toUpperCase()];
  if (!/\w/.test(character)) all.push(`\\${character}`, JSON.stringify(character).slice(1, -1), units.join(""));
  if (character === " ") all.push("+");
  if (character === "'") all.push("'\\''", `'"'"'`);
  spellings = [...new Set(all)];
  knownSpellings.set(character, spellings);
  return spellings;
}
