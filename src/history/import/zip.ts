import { unzipSync } from "fflate";
import { orFail } from "../../util/errors.ts";

const maxMebibytes = 512;

/** The wanted entries of an archive, in memory. Nothing is written, so their names can do no harm. */
export function unzip(bytes: Uint8Array, file: string, isWanted: (name: string) => boolean): [string, Uint8Array][] {
  let total = 0;
  const filter = ({ name, originalSize }: { name: string; originalSize: number }) => {
    if (!isWanted(name)) return false;
    total += originalSize;
    if (total > maxMebibytes * 2 ** 20) throw new Error(`it unpacks to more than the limit of ${maxMebibytes} MiB`);
    return true;
  };
  return Object.entries(orFail("cannot read this archive", () => unzipSync(bytes, { filter }), { file }));
}
