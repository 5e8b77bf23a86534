// What each case made the controllers do, as the `case-coverage` event, the history and an exchange folder hold it.
// Paths start from the repository's root.
import { isMap } from "../data/json.ts";

export interface CaseCoverage {
  id: string;
  time: number;
  /** The controllers' sources and the suite's set-up, as they then were. */
  files: RecordedFile[];
  /** What the controllers do with no case. Each case has only what goes beyond it. */
  idle: Reach;
  /** Those that passed, and of which nothing was lost. */
  cases: RecordedCase[];
}

export interface RecordedFile {
  path: string;
  digest: string;
  /** For Go source. */
  declarations?: RecordedDeclaration[];
}

export interface RecordedDeclaration {
  /** Such as `func Reconciler.Reconcile` or `const port`. No two in a file are the same. */
  key: string;
  digest: string;
  /** For a measured function, the first and last line of each block, counted from the function's own first line. */
  blocks?: number[][];
}

export interface Reach {
  /** In base64, a bit for each block of each declaration of each file, in order, from the lowest bit of a byte. */
  blocks: string;
  /** Each is `VERB GROUP RESOURCE`. The verb `see` says that a watch delivered such an object. */
  requests: string[];
  /** Those that the case names or, for idle controllers, that the set-up applies. */
  kinds: string[];
}

export interface RecordedCase extends Reach {
  id: string;
  directory: string;
  /** What it reads from outside its folder. */
  files: string[];
  /** Of those, and of its folder. */
  digest: string;
}

export function packBits(numbers: readonly number[]): string {
  const bytes = Buffer.alloc((numbers.reduce((a, b) => Math.max(a, b), -1) >> 3) + 1);
  for (const number of numbers) bytes[number >> 3] = (bytes[number >> 3] as number) | (1 << (number & 7));
  return bytes.toString("base64");
}

export function unpackBits(packed: string): (number: number) => boolean {
  const bytes = Buffer.from(packed, "base64");
  return (number) => (((bytes[number >> 3] ?? 0) >> (number & 7)) & 1) === 1;
}

// Without zod, which `select` would have to load for every history.
type Fits = (value: unknown) => boolean;
const text: Fits = (value) => typeof value === "string";
const list = (fits: Fits) => (value: unknown) => Array.isArray(value) && value.every(fits);
const optional = (fits: Fits) => (value: unknown) => value === undefined || fits(value);
const map = (fields: Record<string, Fits>) => (value: unknown) =>
  isMap(value) && Object.entries(fields).every(([name, fits]) => fits(value[name]));
const reach = { blocks: text, requests: list(text), kinds: list(text) };
const declaration = map({ key: text, digest: text, blocks: optional(list(list(Number.isInteger))) });

export const isCaseCoverage = map({
  id: text,
  time: Number.isSafeInteger,
  files: list(map({ path: text, digest: text, declarations: optional(list(declaration)) })),
  idle: map(reach),
  cases: list(map({ ...reach, id: text, directory: text, files: list(text), digest: text })),
}) as (value: unknown) => value is CaseCoverage;
