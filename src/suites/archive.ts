// A test folder given as the URL of a .tar or .tgz file.
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { extract, type ReadEntry } from "tar";
import { privateDirectory } from "../process/reaper.ts";
import { displayUrl, download } from "../util/download.ts";
import { messageOf, type Source, UserError } from "../util/errors.ts";

const maxMebibytes = 512;
const maxBytes = maxMebibytes * 2 ** 20;
const maxEntries = 100_000;

/** Returns a folder that is removed when the run ends. */
export async function unpack(url: string, signal?: AbortSignal, source?: Source): Promise<string> {
  const cwd = privateDirectory("tests");
  let [bytes, entries] = [0, 0];
  const fits = () => bytes <= maxBytes && entries <= maxEntries;
  // `strict` turns a path that would leave the folder into an error.
  const unpacker = extract({
    cwd,
    strict: true,
    preserveOwner: false,
    filter: (_path, entry) => {
      bytes += (entry as ReadEntry).size;
      entries++;
      if (!fits()) unpacker.abort(new Error(`it holds more than ${maxMebibytes} MiB or ${maxEntries} files`));
      return fits();
    },
  });
  try {
    await pipeline(Readable.from(download(url, { signal, maxBytes })), unpacker);
    return cwd;
  } catch (error) {
    signal?.throwIfAborted();
    const message =
      error instanceof UserError ? error.message : `cannot unpack ${displayUrl(url)}: ${messageOf(error)}`;
    throw new UserError(message, source);
  }
}
