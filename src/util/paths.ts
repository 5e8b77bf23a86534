import { dirname, resolve } from "node:path";

/** The absolute path, then each folder above it. */
export function pathAndParents(path: string): string[] {
  const whole = resolve(path);
  return whole === dirname(whole) ? [whole] : [whole, ...pathAndParents(dirname(whole))];
}
