// The shapes in which a secret value turns up in other text.
import { unescape as unescapeUrl } from "node:querystring";

export const sensitiveName = /pass|pwd|secret|token|key|credential|auth|\bpin\b/i;

const assignment =
  /(?:^|[\s{,;&?])["']?([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|([^\s,;&"'{[]+))/gm;
const setting = /^(?:-\s+)?["']?([\w.-]+)["']?\s*(?::\s|:$|=(?!=*$))\s*(.*)$/;

/** The secrets inside a value that is a file or a URL, each of which may be printed by itself. */
export function partsOf(value: string): string[] {
  const lines = value.includes("\n") ? value.split("\n").map((line) => line.trim()) : [];
  // Masking `enabled: true` or `kind: Config` everywhere would garble the output, and hide nothing.
  const telling = lines.filter((line) => {
    const [, key = "", rest] = setting.exec(line) ?? [];
    return rest === undefined
      ? line.length >= 8 && !line.startsWith("-----")
      : rest.length >= 12 && !/^(apiVersion|kind|name|namespace)$/.test(key);
  });
  const assigned = [...value.matchAll(assignment)].flatMap(([, key = "", ...values]) =>
    /(pass(word|wd|phrase)?|pwd|secret|token|key|auth)$/i.test(key) ? (values.find(Boolean) ?? []) : [],
  );
  const inUrls = [...value.matchAll(/:\/\/[^\s:@/]*:([^\s@/]+)@/g)].map(([, password = ""]) => unescapeUrl(password));
  return [...telling, ...assigned, ...inUrls];
}

/** As JSON, Go and YAML quote it. */
export function quotedForms(value: string): string[] {
  const json = JSON.stringify(value).slice(1, -1);
  const go = json.replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
  return [json, go, JSON.stringify(json).slice(1, -1), value.replaceAll("'", "''")];
}

/** By itself, and as part of a longer text that was encoded, such as `user:password`. */
export function base64Forms(bytes: Buffer): string[] {
  const whole = bytes.toString("base64");
  const inside = [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
    // The characters at either end depend on the neighbours too.
    return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  });
  // The base64 program breaks its lines.
  const wrapped = whole.length > 76 ? (whole.match(/.{12,76}/g) ?? []) : [];
  const forms = [whole, ...inside.filter((form) => form.length >= 7), ...wrapped];
  return [...forms, ...forms.map((form) => form.replaceAll("+", "-").replaceAll("/", "_"))];
}
