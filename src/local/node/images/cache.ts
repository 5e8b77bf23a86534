// What was pulled, kept between runs. Every file is written whole and then renamed, so clusters share it with no lock.
import { createHash, randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf, reasonOf } from "../../../util/errors.ts";
import { PullError } from "./errors.ts";

const dayMs = 24 * 3600_000;
const keptDays = { blobs: 30, manifests: 30, names: 30, partial: 1 };

const algorithmOf = (digest: string) => digest.slice(0, digest.indexOf(":"));

export function digestOf(bytes: Buffer | string, like = "sha256:"): string {
  return `${algorithmOf(like)}:${createHash(algorithmOf(like)).update(bytes).digest("hex")}`;
}

/** Passes the chunks on, and fails at their end if they do not have the digest. */
async function* verified(chunks: AsyncIterable<Buffer>, digest: string): AsyncIterable<Buffer> {
  const hash = createHash(algorithmOf(digest));
  for await (const chunk of chunks) {
    hash.update(chunk);
    yield chunk;
  }
  if (!digest.endsWith(`:${hash.digest("hex")}`)) throw new PullError("failed", `the content does not match ${digest}`);
}

export class ImageCache {
  constructor(private readonly folder: string) {}

  #path(kind: keyof typeof keptDays, key: string): string {
    return join(this.folder, kind, kind === "names" ? digestOf(key).slice(-64) : key.replace(":", "-"));
  }

  async #write(file: string, content: Buffer | string | AsyncIterable<Buffer>): Promise<void> {
    const partial = this.#path("partial", randomUUID());
    try {
      // Images may be private.
      for (const path of [partial, file]) await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFile(partial, content, { mode: 0o600 });
      await rename(partial, file);
    } catch (error) {
      await rm(partial, { force: true }).catch(() => {});
      throw codeOf(error) ? new PullError("failed", `cannot write to ${this.folder}: ${reasonOf(error)}`) : error;
    }
  }

  /** Marks the file as used, so that it is not pruned. */
  async #touch(file: string): Promise<void> {
    await utimes(file, new Date(), new Date()).catch(() => {});
  }

  async #read(file: string): Promise<Buffer | undefined> {
    await this.#touch(file);
    return readFile(file).catch(() => undefined);
  }

  /** The blob's file, if it is whole. */
  async blob(digest: string): Promise<string | undefined> {
    const file = this.#path("blobs", digest);
    await this.#touch(file);
    try {
      for await (const _ of verified(createReadStream(file, { highWaterMark: 2 ** 20 }), digest));
      return file;
    } catch {
      return undefined;
    }
  }

  async putBlob(digest: string, chunks: AsyncIterable<Buffer>): Promise<string> {
    const file = this.#path("blobs", digest);
    await this.#write(file, verified(chunks, digest));
    return file;
  }

  async manifest(digest: string): Promise<Buffer | undefined> {
    const bytes = await this.#read(this.#path("manifests", digest));
    return bytes && digestOf(bytes, digest) === digest ? bytes : undefined;
  }

  putManifest(digest: string, bytes: Buffer | string): Promise<void> {
    return this.#write(this.#path("manifests", digest), bytes);
  }

  /** The digest that the name last had. */
  async digest(name: string): Promise<string | undefined> {
    return (await this.#read(this.#path("names", name)))?.toString();
  }

  putDigest(name: string, digest: string): Promise<void> {
    return this.#write(this.#path("names", name), digest);
  }

  forget(name: string): Promise<void> {
    return rm(this.#path("names", name), { force: true });
  }

  /** Removes what no pull has used for a month, and what a killed process left half written. */
  async prune(): Promise<void> {
    for (const [kind, days] of Object.entries(keptDays)) {
      for (const name of await readdir(join(this.folder, kind)).catch(() => [])) {
        const file = join(this.folder, kind, name);
        const stats = await stat(file).catch(() => undefined);
        if (stats && Date.now() - stats.mtimeMs > days * dayMs) await rm(file).catch(() => {});
      }
    }
  }
}

/** The names and manifests of a cluster's loaded images. Their layers are in containerd alone. */
export const loadedImages = (clusterFolder: string) => new ImageCache(join(clusterFolder, "loaded-images"));
