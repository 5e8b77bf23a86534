import { randomBytes, randomInt, randomUUID } from "node:crypto";
import { withinInt64 } from "../../go/parse-number.ts";
import { decodeUtf8, encodeUtf8, printableAscii } from "../../go/text.ts";
import { TemplateError } from "../errors.ts";
import { checkBytes, spend } from "../limits.ts";
import { type Functions, fn } from "./signature.ts";

function drawing(allowed: RegExp) {
  const alphabet = printableAscii.filter((character) => allowed.test(character));
  return fn(["int"], (length) => {
    checkBytes(length);
    spend(Math.max(length, 0));
    return Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join("");
  });
}

function shuffle(bytes: string): string {
  spend(bytes.length);
  const ranked = Array.from(decodeUtf8(bytes), (character) => ({ character, rank: Math.random() }));
  ranked.sort((a, b) => a.rank - b.rank);
  return encodeUtf8(ranked.map(({ character }) => character).join(""));
}

export const random: Functions = {
  randAlphaNum: drawing(/[A-Za-z\d]/),
  randAlpha: drawing(/[A-Za-z]/),
  randNumeric: drawing(/\d/),
  randAscii: drawing(/./),
  randBytes: fn(["int"], (count) => {
    if (count < 0) throw new TemplateError("the count is negative");
    checkBytes(count);
    return randomBytes(count).toString("base64");
  }),
  randInt: fn(["exactInt", "exactInt"], (min, bound) => {
    const span = withinInt64(bound - min) ?? 0n;
    if (span <= 0n) throw new TemplateError("the second number must be above the first, by less than 2^63");
    return min + (BigInt(`0x${randomBytes(16).toString("hex")}`) % span);
  }),
  shuffle: fn(["string"], shuffle),
  uuidv4: fn([], () => randomUUID()),
};
