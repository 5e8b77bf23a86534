// Users' files as text: UTF-8, without a byte order mark.
import { isUtf8 } from "node:buffer";
import { closeSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { codeOf, reasonOf, UserError } from "./errors.ts";

const maxMebibytes = 64;
export const maxTextBytes = maxMebibytes * 2 ** 20;

const utf8 = new TextDecoder();

export const readText = (path: string): string => decodeText(readFileBytes(path), path);

/** For a format that declares its own encoding. The limit is that of text. */
export function readFileBytes(path: string): Uint8Array {
  return bytesOf(path, () => {
    const descriptor = openSync(path, "r");
    try {
      return readBytes(descriptor, path);
    } finally {
      closeSync(descriptor);
    }
  });
}

export function readStandardInput(): string {
  const name = "standard input";
  return decodeText(
    bytesOf(name, () => readBytes(0, name)),
    name,
  );
}

function bytesOf(path: string, read: () => Uint8Array): Uint8Array {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError) throw error;
    const reason = codeOf(error) === "EISDIR" ? "it is a directory" : reasonOf(error);
    throw new UserError(`cannot read the file: ${reason}`, { file: path });
  }
}

export function decodeText(bytes: Uint8Array, file: string): string {
  checkSize(bytes.length, file);
  const text = utf8.decode(bytes);
  if (text.includes("\0")) {
    throw new UserError("the file is UTF-16 or binary, since it holds NUL bytes; save it as UTF-8 text", { file });
  }
  if (!isUtf8(bytes)) {
    const line = text.slice(0, text.indexOf("\uFFFD")).split("\n").length;
    throw new UserError("the text is not valid UTF-8; save the file as UTF-8", { file, line });
  }
  return text;
}

function readBytes(descriptor: number, file: string): Uint8Array {
  const stats = fstatSync(descriptor);
  checkSize(stats.size, file);
  if (stats.isFile()) return readFileSync(descriptor);
  // A pipe or device tells no size and may never end, so stop one byte past the limit.
  const bytes = Buffer.allocUnsafe(maxTextBytes + 1);
  let length = 0;
  for (;;) {
    const count = readSync(descriptor, bytes, length, bytes.length - length, null);
    if (count === 0) return bytes.subarray(0, length);
    length += count;
  }
}

export function checkSize(bytes: number, file: string): void {
  if (bytes > maxTextBytes) throw new UserError(`the file is larger than the limit of ${maxMebibytes} MiB`, { file });
}
