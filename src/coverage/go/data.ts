// Reads the files that a program built with `go build -cover` writes to GOCOVERDIR. `go tool covdata` would need Go
// wherever the tests run. The formats are version 1, as defined in Go's internal/coverage/defs.go.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { GoBlock } from "../../record/coverage.ts";

export interface GoFunction {
  /** The package's import path and the file's name or, for a file named on the command line, its whole path. */
  file: string;
  /** Such as `*Reconciler.Reconcile`. Missing for a function literal outside any function. */
  name?: string;
  blocks: GoBlock[];
}

export interface GoProgram {
  mode: string;
  functions: GoFunction[];
  /** Go describes the program when it starts, but writes the counts only when it exits by itself. */
  hasCounts: boolean;
}

/** Each program that ran with this folder. */
export function readCoverDirectory(folder: string): GoProgram[] {
  const names = readdirSync(folder).sort();
  return names.flatMap((name) => {
    const [, hash] = /^covmeta\.(\w+)$/.exec(name) ?? [];
    if (!hash) return [];
    const { mode, packages } = readMeta(readFileSync(join(folder, name)));
    const counters = names.filter((one) => one.startsWith(`covcounters.${hash}.`));
    for (const one of counters) addCounts(readFileSync(join(folder, one)), packages);
    return { mode, functions: packages.flat(), hasCounts: counters.length > 0 };
  });
}

class Reader {
  constructor(
    private readonly bytes: Buffer,
    public at: number,
  ) {}

  /** A number in ULEB128. */
  readonly number = (): number => {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes.readUInt8(this.at++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };

  list<T>(length: number, read: () => T): T[] {
    if (length > this.bytes.length) throw new RangeError("a list is longer than its file");
    return Array.from({ length }, read);
  }

  strings(): string[] {
    return this.list(this.number(), () => {
      const length = this.number();
      this.at += length;
      return this.bytes.toString("utf8", this.at - length, this.at);
    });
  }
}

function checkHeader(bytes: Buffer, magic: string): void {
  if (bytes.toString("latin1", 0, 4) !== magic) throw new Error("a file is not Go's coverage data");
  const version = bytes.readUInt32LE(4);
  if (version !== 1) throw new Error(`it is in format ${version}, and this seatrial reads format 1`);
}

const modes = [undefined, "set", "count", "atomic"];

function readMeta(bytes: Buffer): { mode: string; packages: GoFunction[][] } {
  checkHeader(bytes, "\0cvm");
  const mode = modes[bytes.readUInt8(48)];
  if (!mode || bytes.readUInt8(49) !== 1) throw new Error("it does not count blocks");
  const packages: GoFunction[][] = [];
  for (let i = 0; i < bytes.readUInt32LE(16); i++)
    packages.push(readPackage(bytes.subarray(bytes.readUInt32LE(56 + 8 * i))));
  return { mode, packages };
}

function readPackage(bytes: Buffer): GoFunction[] {
  const count = bytes.readUInt32LE(40);
  const strings = new Reader(bytes, 44 + 4 * count).strings();
  return Array.from({ length: count }, (_, i) => {
    const reader = new Reader(bytes, bytes.readUInt32LE(44 + 4 * i));
    const { number } = reader;
    const [length, name, file = ""] = [number(), strings[number()], strings[number()]];
    const blocks = reader.list(length, (): GoBlock => [number(), number(), number(), number(), number(), 0]);
    return { file, name: number() === 0 ? name : undefined, blocks };
  });
}

/** A program writes one segment, in ULEB128. Only Go's own tools and tests write anything else. */
function addCounts(bytes: Buffer, packages: GoFunction[][]): void {
  checkHeader(bytes, "\0cwm");
  if (bytes.readUInt8(24) !== 2 || bytes.readUInt32LE(bytes.length - 8) !== 1)
    throw new Error("its counts are not as a program writes them");
  const start = 48 + bytes.readUInt32LE(40) + bytes.readUInt32LE(44);
  const reader = new Reader(bytes, Math.ceil(start / 4) * 4);
  for (let left = bytes.readUInt32LE(32); left > 0; left--) {
    const length = reader.number();
    const blocks = packages[reader.number()]?.[reader.number()]?.blocks;
    if (blocks?.length !== length) throw new Error("its counts do not fit the program");
    for (const block of blocks) block[5] += reader.number();
  }
}
