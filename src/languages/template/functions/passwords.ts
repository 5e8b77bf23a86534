// The Master Password algorithm, version 3. Its shapes and character classes are fixed by that standard.
import { createHmac, scryptSync } from "node:crypto";
import { quote, toBuffer } from "../../go/text.ts";
import { TemplateError } from "../errors.ts";
import { limits, spend } from "../limits.ts";
import { type Functions, fn } from "./signature.ts";

const maxPasswords = 50;
const purpose = "com.lyndir.masterpassword";

/** Three syllables, open (v) or closed (c), with a digit and a symbol after one of them. */
const longShapes = ["vvv", "cvv", "vcv", "vvc", "ccv", "vcc", "cvc"].flatMap((endings) =>
  [0, 1, 2].map((marked) => Array.from(endings, (ending, i) => `Cvc${ending}${i === marked ? "no" : ""}`).join("")),
);

const shapes = new Map([
  ["maximum", [`ano${"x".repeat(17)}`, `a${"x".repeat(17)}no`]],
  ["long", longShapes],
  ["medium", ["CvcnoCvc", "CvcCvcno"]],
  ["short", ["Cvcn"]],
  ["basic", ["aaanaaan", "aannaaan", "aaannaaa"]],
  ["pin", ["nnnn"]],
]);

const consonants = "bcdfghjklmnpqrstvwxyz";
const letters = `AEIOUaeiou${consonants.toUpperCase()}${consonants}`;
const classes: Record<string, string> = {
  C: consonants.toUpperCase(),
  c: consonants,
  v: "aeiou",
  a: letters,
  n: "0123456789",
  o: "@&%?,=[]_:-+*$#!'^~;()/.",
  x: `${letters}0123456789!@#$%^&*()`,
};

function bigEndian(number: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}

function scoped(name: string): Buffer {
  return Buffer.concat([toBuffer(purpose), bigEndian(name.length), toBuffer(name)]);
}

function derive(counter: number, type: string, password: string, user: string, site: string): string {
  const choices = shapes.get(type);
  if (!choices) throw new TemplateError(`the type ${quote(type)} is not one of ${[...shapes.keys()].join(", ")}`);
  spend(limits.steps / (maxPasswords + 1));
  const key = scryptSync(toBuffer(password), scoped(user), 64, { N: 32768, r: 8, p: 2, maxmem: 64 * 1024 * 1024 });
  const seed = createHmac("sha256", key).update(scoped(site)).update(bigEndian(counter)).digest();
  const pick = (options: ArrayLike<string>, i: number) => options[seed.readUInt8(i) % options.length] ?? "";
  return Array.from(pick(choices, 0), (kind, i) => pick(classes[kind] ?? "", i + 1)).join("");
}

export const passwords: Functions = { derivePassword: fn(["uint32", "string", "string", "string", "string"], derive) };
