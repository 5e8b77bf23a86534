// The ways in which programs write a secret: encoded as a whole, or with some of its characters escaped.

/** Shorter pieces of an encoding would turn up in any text by chance. */
const minEncoded = 3;
const maxPart = 128;

/** The secret's lines, and its encodings. */
export function formsOf(secret: string): string[] {
  const lines = secret.split(/[\r\n]+/).map((line) => line.trim());
  const bytes = Buffer.from(secret);
  if (lines.every((line) => line === "")) return [];
  const base64 = [bytes.toString("base64"), Buffer.from(`${secret}\n`).toString("base64")];
  // Inside longer text, as in user:password, it may start at any of three places in a group of bytes.
  for (const lead of [0, 1, 2]) {
    const encoded = Buffer.concat([Buffer.alloc(lead), bytes]).toString("base64");
    base64.push(encoded.slice(Math.ceil((8 * lead) / 6), Math.floor((8 * (lead + bytes.length)) / 6)));
  }
  const forUrls = base64.map((text) => text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""));
  const encoded = [...base64, ...forUrls].filter(({ length }) => length >= minEncoded);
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
