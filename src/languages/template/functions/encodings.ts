import { orElse } from "../../go/errors.ts";
import { toBuffer } from "../../go/text.ts";
import { TemplateError } from "../errors.ts";
import { type JsonStyle, readGoJson, writeGoJson } from "../go/json.ts";
import { type Functions, fn } from "./signature.ts";

const base32Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/** Sprig gives Go's error message as the decoded value. We fail instead. */
function unpadded(text: string, name: string, form: RegExp, group: number): string {
  const joined = text.replace(/[\r\n]/g, "");
  if (joined.length % group !== 0 || !form.test(joined)) throw new TemplateError(`the text is not padded ${name}`);
  return joined.replaceAll("=", "");
}

export function decodeBase64(text: string): Buffer {
  return Buffer.from(unpadded(text, "base64", /^[A-Za-z\d+/]*={0,2}$/, 4), "base64");
}

/** Reads numbers of `from` bits and gives numbers of `to` bits. Bits left over are padded, or dropped. */
function* regroup(numbers: Iterable<number>, from: number, to: number, padsLast: boolean): Iterable<number> {
  let pending = 0;
  let bits = 0;
  for (const number of numbers) {
    pending = (pending << from) | number;
    for (bits += from; bits >= to; bits -= to) yield (pending >> (bits - to)) & ((1 << to) - 1);
  }
  if (padsLast && bits > 0) yield (pending << (to - bits)) & ((1 << to) - 1);
}

function encodeBase32(bytes: string): string {
  const text = Array.from(regroup(toBuffer(bytes), 8, 5, true), (digit) => base32Alphabet[digit]).join("");
  return text.padEnd(Math.ceil(text.length / 8) * 8, "=");
}

function decodeBase32(text: string): string {
  const letters = unpadded(text, "base32", /^[A-Z2-7]*(=|={3,4}|={6})?$/, 8);
  const digits = Array.from(letters, (letter) => base32Alphabet.indexOf(letter));
  return Buffer.from([...regroup(digits, 5, 8, false)]).toString("latin1");
}

const strictJson = (style: JsonStyle) => fn(["any"], (value) => writeGoJson(value, style));
const lenientJson = (style: JsonStyle) => fn(["any"], (value) => orElse(() => writeGoJson(value, style), ""));

export const encodings: Functions = {
  b64enc: fn(["string"], (bytes) => toBuffer(bytes).toString("base64")),
  b64dec: fn(["string"], (text) => decodeBase64(text).toString("latin1")),
  b32enc: fn(["string"], encodeBase32),
  b32dec: fn(["string"], decodeBase32),
  toJson: lenientJson({}),
  mustToJson: strictJson({}),
  toPrettyJson: lenientJson({ indented: true }),
  mustToPrettyJson: strictJson({ indented: true }),
  toRawJson: strictJson({ raw: true }),
  mustToRawJson: strictJson({ raw: true }),
  fromJson: fn(["string"], (text) => orElse(() => readGoJson(text), null)),
  mustFromJson: fn(["string"], readGoJson),
};
