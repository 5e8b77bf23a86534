import { type FindOptions, findBinaries } from "../../process/binaries/find.ts";

let found: Promise<string> | undefined;

/** Once in a run, so that cases which load side by side share one install. */
export function findOpa(options: Pick<FindOptions, "offline" | "onProgress" | "signal">): Promise<string> {
  const onProgress = (text: string) => console.error(text);
  found ??= findBinaries(["opa"], { onProgress, ...options }).then(({ opa }) => opa);
  return found;
}
