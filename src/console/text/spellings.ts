// The ways in which programs write a secret: encoded as a whole, or with some of its characters escaped.
import { base64Forms, urlSafe } from "../../data/masking.ts";

/** Shorter pieces of an encoding would turn up in any text by chance. */
const minEncoded = 3;
const maxPart = 128;

/** The secret's lines, and its encodings. */
export function formsOf(secret: string): string[] {
  const lines = secret.split(/[\r\n]+/).map((line) => line.trim());
  const bytes = Buffer.from(secret);
  if (lines.every((line) => line === "")) return [];
  // `echo` adds a newline, and URLs drop the padding.
  const echoed = Buffer.from(`${secret}\n`).toString("base64");
  const unpadded = [bytes.toString("base64url"), urlSafe(echoed).replaceAll("=", "")];
  const encoded = [...base64Forms(bytes, minEncoded), echoed, ...unpadded].filter(({ length }) => length >= minEncoded);
  const hex = bytes.length >= minEncoded ? [bytes.toString("hex"), bytes.toString("hex").toUpperCase()] : [];
  return [...new Set([...lines.filter(Boolean), ...encoded, ...hex].flatMap(inParts))];
}

/** A long form is looked for in parts, which keeps the search linear. The last overlaps the one before it. */
function inParts(form: string): string[] {
  const characters = [...form];
  const lastStart = Math.max(characters.length - maxPart, 0);
  return Array.from({ length: Math.ceil(characters.length / maxPart) }, (_, i) => {
    const start = Math.min(i * maxPart, lastStart);
    return characters.slice(start, start + maxPart).join("");
  });
}

const known = new Map<string, string[]>();

/** One character as itself, and as a URL, JSON or a shell escapes it. */
export function spellingsOf(character: string): string[] {
  let spellings = known.get(character);
  if (spellings) return spellings;
  const percent = Buffer.from(character).toString("hex").replace(/../g, "%$&");
  const units = character.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const all = [character, percent, percent.toUpperCase()];
  if (!/\w/.test(character)) all.push(`\\${character}`, JSON.stringify(character).slice(1, -1), units.join(""));
  if (character === " ") all.push("+");
  if (character === "'") all.push("'\\''", `'"'"'`);
  spellings = [...new Set(all)];
  known.set(character, spellings);
  return spellings;
}
