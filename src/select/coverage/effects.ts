// What one changed thing means for the cases of one recording.
import type { CaseCoverage, Reach, RecordedCase, RecordedDeclaration } from "../../history/coverage.ts";
import { unpackBits } from "../../record/case-coverage.ts";
import { getOrInsert } from "../../util/collections.ts";

export interface Effect {
  /** What changed, such as `func Scale in a.go`. */
  what: string;
  /** Why each case that is known to be affected is. */
  reasons: Map<RecordedCase, string>;
  /** Why coverage cannot rule out the others. */
  doubt?: string;
  /** No case of this recording met it, so the reasons and the doubt are only a precaution. */
  isUnmet?: boolean;
  /** For ranking: the blocks at the changed lines, those of the functions around them, and the text of both. */
  near?: { changed: number[]; around: number[]; changedText: string; aroundText: string };
}

export interface Place extends RecordedDeclaration {
  /** The numbers of its blocks. */
  numbers: number[];
}

export class Recording {
  /** By path, and then by key. Only Go files have any. */
  readonly places = new Map<string, Map<string, Place>>();
  readonly #bits = new Map<Reach, (block: number) => boolean>();

  /** `cases` are those that have no later recording. */
  constructor(
    readonly data: CaseCoverage,
    readonly cases: RecordedCase[],
  ) {
    let next = 0;
    for (const { path, declarations } of data.files) {
      const placed = declarations?.map((one) => ({ ...one, numbers: (one.blocks ?? []).map(() => next++) }));
      if (placed) this.places.set(path, new Map(placed.map((one) => [one.key, one])));
    }
  }

  reaches(reach: Reach, blocks: readonly number[]): boolean {
    return blocks.some(getOrInsert(this.#bits, reach, () => unpackBits(reach.blocks)));
  }

  casesReaching(blocks: readonly number[]): RecordedCase[] {
    return this.cases.filter((one) => this.reaches(one, blocks));
  }

  blocksIn(isWanted: (path: string) => boolean): number[] {
    return [...this.places].flatMap(([path, own]) =>
      isWanted(path) ? [...own.values()].flatMap((one) => one.numbers) : [],
    );
  }
}

/** `all` is oldest first. */
export function latestRecordings(all: readonly CaseCoverage[]): Recording[] {
  const seen = new Set<string>();
  return all
    .toReversed()
    .map(
      (data) =>
        new Recording(
          data,
          data.cases.filter(({ id }) => !seen.has(id) && seen.add(id)),
        ),
    )
    .filter(({ cases }) => cases.length > 0);
}

export const doubtful = (what: string, doubt: string): Effect => ({ what, reasons: new Map(), doubt });

/** What one shard's cases never met is not in doubt if another's did. */
export function dropPrecautions(effects: readonly Effect[]): void {
  const met = new Set(effects.flatMap(({ what, reasons, isUnmet }) => (reasons.size > 0 && !isUnmet ? what : [])));
  for (const effect of effects)
    if (effect.isUnmet && met.has(effect.what)) Object.assign(effect, { reasons: new Map(), doubt: undefined });
}
