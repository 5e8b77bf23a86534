// The run's intervals. Each is known by its index, since there may be too many to make an object of each.
import { type PackedTimeline, tones } from "../../model.ts";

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

  /** The subject without a case's namespace, which is long and made up. */
  shortSubject(i: number): string {
    const namespace = this.owner(i) < 0 ? undefined : /^namespace=(.+)$/m.exec(this.text("locator", i))?.[1];
    return namespace ? this.row(i).subject.replace(`${namespace}/`, "") : this.row(i).subject;
  }

  changes(i: number): PageChange[] {
    const texts = (this.packed.changes[i] ?? []).map((index) => this.packed.texts[index] ?? "");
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

  /** An interval matches if it has each word somewhere, and none of those that start with a minus. */
  matcher(query: string): (i: number) => boolean {
    const { texts, rows, row, message, reason, locator, changes } = this.packed;
    const words = query.toLowerCase().match(/\S+/g) ?? [];
    const tests = words.map((spelt) => {
      const isNegated = spelt.length > 1 && spelt.startsWith("-");
      const word = isNegated ? spelt.slice(1) : spelt;
      this.#lowered ??= texts.map((text) => text.toLowerCase());
      const inText = this.#lowered.map((text) => text.includes(word));
      const inRow = rows.map(({ lane, subject }) => `${lane} ${subject}`.toLowerCase().includes(word));
      const has = (index: number | undefined) => inText[index ?? 0];
      return (i: number) =>
        isNegated !==
        Boolean(inRow[row[i] ?? 0] || has(message[i]) || has(reason[i]) || has(locator[i]) || changes[i]?.some(has));
    });
    return (i) => tests.every((test) => test(i));
  }
}
