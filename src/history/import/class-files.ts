// Which classes each JVM class uses, from its constant pool (The Java Virtual Machine Specification, 4.4).
import { getOrInsert } from "../../util/collections.ts";
import { UserError } from "../../util/errors.ts";
import { bytesOf, filesUnder, isFolder } from "./walk.ts";
import { unzip } from "./zip.ts";

const tags = { utf8: 1, long: 5, double: 6, class: 7 };
const tagsBySize = { 2: [7, 8, 16, 19, 20], 3: [15], 4: [3, 4, 9, 10, 11, 12, 17, 18], 8: [5, 6] };
const sizeByTag = new Map(Object.entries(tagsBySize).flatMap(([size, all]) => all.map((tag) => [tag, Number(size)])));

/** Takes class files, jars and folders of either. An inner class counts as its outer one. */
export function readClassFiles(paths: readonly string[]): Map<string, string[]> {
  const uses = new Map<string, Set<string>>();
  const add = (bytes: Uint8Array, file: string) => {
    const { name, used } = parseClass(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), file);
    const known = getOrInsert(uses, name, () => new Set());
    for (const other of used) if (other !== name) known.add(other);
  };
  for (const path of paths) {
    const files = isFolder(path) ? filesUnder(path).filter((file) => /\.(class|jar)$/.test(file)) : [path];
    if (files.length === 0)
      throw new UserError("this folder holds no .class or .jar files; build first", { file: path });
    for (const file of files) {
      if (!file.endsWith(".jar")) add(bytesOf(file), file);
      else {
        const entries = unzip(bytesOf(file), file, (name) => name.endsWith(".class"));
        for (const [name, bytes] of entries) add(bytes, `${file}!${name}`);
      }
    }
  }
  const isPlatform = (name: string) => /^(java|javax|jdk|scala|kotlin)\./.test(name) && !uses.has(name);
  return new Map([...uses].map(([name, used]) => [name, [...used].filter((other) => !isPlatform(other)).sort()]));
}

function parseClass(bytes: Buffer, file: string): { name: string; used: string[] } {
  const texts = new Map<number, string>();
  const classes = new Map<number, number>();
  const outer = (internal = "") => internal.replace(/(?<=[^/])\$.*/, "").replaceAll("/", ".");
  try {
    if (bytes.readUInt32BE(0) !== 0xcafebabe) throw new RangeError();
    let at = 10;
    for (let index = 1, end = bytes.readUInt16BE(8); index < end; index++) {
      const tag = bytes.readUInt8(at++);
      const size = tag === tags.utf8 ? 2 + bytes.readUInt16BE(at) : sizeByTag.get(tag);
      if (size === undefined) throw new RangeError();
      if (tag === tags.utf8) texts.set(index, bytes.toString("utf8", at + 2, at + size));
      else if (tag === tags.class) classes.set(index, bytes.readUInt16BE(at));
      else if (tag === tags.long || tag === tags.double) index++;
      at += size;
    }
    const named = [...classes.values()].map((index) => texts.get(index) ?? "").filter((text) => !text.startsWith("["));
    // Arrays, and the types of fields and parameters, appear only in descriptors.
    const descriptors = [...texts.values()].filter((text) => /^[([L].*;/.test(text));
    const described = descriptors.flatMap((text) =>
      [...text.matchAll(/L([\w$/]{1,500})[;<]/g)].map(([, name]) => name),
    );
    const name = outer(texts.get(classes.get(bytes.readUInt16BE(at + 2)) ?? 0));
    return { name, used: [...named, ...described].map((internal) => outer(internal)) };
  } catch (error) {
    throw error instanceof RangeError
      ? new UserError("this is not a JVM class file, or it is cut short", { file })
      : error;
  }
}
