// The forms in which a secret value appears in other text.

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
