import {
  createCipheriv,
  createDecipheriv,
  createHash,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
} from "node:crypto";
import { quote, toBuffer } from "../../go/text.ts";
import { TemplateError, unsupported } from "../errors.ts";
import { limits, spend } from "../limits.ts";
import { decodeBase64 } from "./encodings.ts";
import { type Functions, fn } from "./signature.ts";

const blockSize = 16;
const stepsPerKey = 100;
const maxRsaKeys = 10;

const digest = (algorithm: string) =>
  fn(["string"], (bytes) => createHash(algorithm).update(toBuffer(bytes)).digest("hex"));

function adler32(bytes: string): string {
  const modulus = 65521;
  let sum = 1;
  let sumOfSums = 0;
  for (const byte of toBuffer(bytes)) {
    sum = (sum + byte) % modulus;
    sumOfSums = (sumOfSums + sum) % modulus;
  }
  return String(sumOfSums * 65536 + sum);
}

/** Sprig uses the password itself as the key, cut or filled with zeros. */
function aesKey(password: string): Buffer {
  return toBuffer(password.slice(0, 32).padEnd(32, "\0"));
}

function encrypt(password: string, plain: string): string {
  if (plain === "") return "";
  const iv = randomBytes(blockSize);
  const cipher = createCipheriv("aes-256-cbc", aesKey(password), iv);
  return Buffer.concat([iv, cipher.update(toBuffer(plain)), cipher.final()]).toString("base64");
}

function decrypt(password: string, encoded: string): string {
  if (encoded === "") return "";
  const data = decodeBase64(encoded);
  if (data.length <= blockSize || data.length % blockSize !== 0)
    throw new TemplateError("the text is not from encryptAES");
  // Sprig trusts the last byte and checks no other padding.
  const cipher = createDecipheriv("aes-256-cbc", aesKey(password), data.subarray(0, blockSize)).setAutoPadding(false);
  const padded = Buffer.concat([cipher.update(data.subarray(blockSize)), cipher.final()]);
  const length = padded.length - (padded.at(-1) ?? 0);
  if (length < 0) throw new TemplateError("the password is wrong");
  return padded.toString("latin1", 0, length);
}

const pem = (pair: { privateKey: KeyObject }, type: "sec1" | "pkcs8" | "pkcs1") =>
  String(pair.privateKey.export({ type, format: "pem" }));

function privateKey(type: string): string {
  spend(stepsPerKey);
  if (type === "ecdsa") return pem(generateKeyPairSync("ec", { namedCurve: "P-256" }), "sec1");
  if (type === "ed25519") return pem(generateKeyPairSync(type), "pkcs8");
  if (type !== "rsa" && type !== "") throw unsupported(`the key type ${quote(type)}; use rsa, ecdsa or ed25519`);
  spend(limits.steps / (maxRsaKeys + 1));
  return pem(generateKeyPairSync("rsa", { modulusLength: 4096 }), "pkcs1");
}

export const cryptography: Functions = {
  sha1sum: digest("sha1"),
  sha256sum: digest("sha256"),
  sha512sum: digest("sha512"),
  adler32sum: fn(["string"], adler32),
  encryptAES: fn(["string", "string"], encrypt),
  decryptAES: fn(["string", "string"], decrypt),
  genPrivateKey: fn(["string"], privateKey),
};
