// The run's intervals. Each is known by its index, since there may be too many to make an object of each.
import { groupBy } from "../../../../util/collections.ts";
import { type PackedTimeline, tones } from "../../model.ts";
import type { Focus } from "../focus.ts";

export const warningTone = tones.indexOf("warning");

export interface PageChange {
  path: string;
  before: string;
  after: string;
  manager: string;
}

export class Intervals {
  #inTimeOrder: number[] | undefined;
  #lowered: string[] | undefined;
  #lanes: Map<string, number[]> | undefined;

  constructor(readonly packed: PackedTimeline) {}

  get count(): number {
    return this.packed.row.length;
  }

  from(i: number): number {
    return this.packed.from[i] ?? 0;
  }

  to(i: number): number {
    return this.from(i) + (this.packed.length[i] ?? 0);
  }

  tone(i: number): number {
    return this.packed.tone[i] ?? 0;
  }

  owner(i: number): number {
    return this.packed.owner[i] ?? -1;
  }

  row(i: number): PackedTimeline["rows"][number] {
    return this.packed.rows[this.packed.row[i] ?? -1] ?? { lane: "", subject: "" };
  }

  text(field: "message" | "reason" | "locator", i: number): string {
    return this.packed.texts[this.packed[field][i] ?? 0] ?? "";
  }

  namespace(i: number): string | undefined {
    return /^namespace=(.+)$/m.exec(this.text("locator", i))?.[1];
  }

  /** The subject, with its record in a merged run. */
  label(i: number): string {
    const { subject, origin } = this.row(i);
    return origin ? `${subject} (${origin})` : subject;
  }

  overlaps(i: number, { from, to }: { from: number; to: number }): boolean {
    return this.from(i) <= to && this.to(i) >= from;
  }

  /** It is the case's own, or it is of no case and overlaps it in the same record. */
  concerns(i: number, { id, span, origin, since, until }: Focus): boolean {
    const isInAttempt = until === undefined || (this.from(i) >= (since ?? 0) && this.from(i) < until);
    if (this.owner(i) >= 0) return this.owner(i) === id && isInAttempt;
    return span !== undefined && this.overlaps(i, span) && (this.row(i).origin ?? origin) === origin;
  }

  /** The subject without a case's namespace, which is long and made up. */
  shortSubject(i: number): string {
    const namespace = this.owner(i) < 0 ? undefined : this.namespace(i);
    return namespace ? this.row(i).subject.replace(`${namespace}/`, "") : this.row(i).subject;
  }

  changes(i: number): PageChange[] {
    return this.#fields(this.packed.changes[i]);
  }

  ignored(i: number): PageChange[] {
    return this.#fields(this.packed.ignored[i]);
  }

  notes(i: number): string[] {
    return this.#texts(this.packed.notes[i]);
  }

  #texts(indices: number[] = []): string[] {
    return indices.map((index) => this.packed.texts[index] ?? "");
  }

  #fields(indices: number[] | undefined): PageChange[] {
    const texts = this.#texts(indices);
    return Array.from({ length: texts.length / 4 }, (_, n) => {
      const [path = "", before = "", after = "", manager = ""] = texts.slice(4 * n, 4 * n + 4);
      return { path, before, after, manager };
    });
  }

  /** Earliest first. */
  where(isWanted: (i: number) => boolean): number[] {
    this.#inTimeOrder ??= this.packed.row.map((_, i) => i).sort((a, b) => this.from(a) - this.from(b));
    return this.#inTimeOrder.filter(isWanted);
  }

  /** Earliest first. */
  inLane(lane: string): number[] {
    this.#lanes ??= groupBy(
      this.where(() => true),
      (i) => this.row(i).lane,
    );
    return this.#lanes.get(lane) ?? [];
  }

  /** An interval matches if it has each word somewhere, and none of those that start with a minus. */
  matcher(query: string): (i: number) => boolean {
    const { rows, row, message, reason, locator, changes, ignored, notes } = this.packed;
    const tests = wordsOf(query).map(({ word, isNegated }) => {
      const has = this.#textsWith(word);
      const inRow = rows.map(({ lane, subject, origin = "" }) =>
        `${lane} ${subject} ${origin}`.toLowerCase().includes(word),
      );
      const inLists = (i: number) => changes[i]?.some(has) || ignored[i]?.some(has) || notes[i]?.some(has);
      return (i: number) =>
        isNegated !== Boolean(inRow[row[i] ?? 0] || has(message[i]) || has(reason[i]) || has(locator[i]) || inLists(i));
    });
    return (i) => tests.every((test) => test(i));
  }

  /** Likewise, by the message alone. */
  messageMatcher(query: string): (i: number) => boolean {
    const tests = wordsOf(query).map(({ word, isNegated }) => ({ isNegated, has: this.#textsWith(word) }));
    return (i) => tests.every(({ isNegated, has }) => isNegated !== has(this.packed.message[i]));
  }

  #textsWith(word: string): (index: number | undefined) => boolean {
    this.#lowered ??= this.packed.texts.map((text) => text.toLowerCase());
    const inText = this.#lowered.map((text) => text.includes(word));
    return (index) => inText[index ?? 0] ?? false;
  }
}

export function wordsOf(query: string): { word: string; isNegated: boolean }[] {
  return (query.toLowerCase().match(/\S+/g) ?? []).map((spelt) => {
    const isNegated = spelt.length > 1 && spelt.startsWith("-");
    return { word: isNegated ? spelt.slice(1) : spelt, isNegated };
  });
}
