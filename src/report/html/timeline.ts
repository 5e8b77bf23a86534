// Packs everything that has a time into the page's timeline.
import type { Interval } from "../../record/events.ts";
import { type PackedTimeline, type PageCase, type PageMonitor, type PageStep, type Tone, tones } from "./model.ts";

export interface TimelineEntry extends Omit<Interval, "level" | "excused"> {
  tone: Tone;
  owner?: number;
  origin?: string;
  ignored?: Interval["changes"];
  notes?: string[];
}

// Past the first limit only warnings and errors are kept. More would make the browser slow.
const maxIntervals = 500_000;
const maxWithProblems = 600_000;

const toneOf = { passed: "passed", failed: "error", skipped: "muted", interrupted: "warning" } as const;

export function formatLocator(locator: Record<string, string> | undefined): string {
  return Object.entries(locator ?? {})
    .map(([key, value]) => `${key}=${value}`)
    .join("\n");
}

export class TimelinePacker {
  readonly packed: PackedTimeline = {
    ...{ texts: [""], rows: [], row: [], from: [], length: [], tone: [] },
    ...{ message: [], reason: [], locator: [], owner: [], changes: [], ignored: {}, notes: {} },
  };
  dropped = 0;
  readonly #texts = new Map([["", 0]]);
  readonly #rows = new Map<string, number>();

  add(entry: TimelineEntry): void {
    const isProblem = entry.tone === "warning" || entry.tone === "error";
    if (this.packed.row.length < (isProblem ? maxWithProblems : maxIntervals)) this.addAlways(entry);
    else this.dropped++;
  }

  /** For what has a limit of its own. */
  addAlways(entry: TimelineEntry, locator = formatLocator(entry.locator)): void {
    const { lane, subject, origin, from, to, tone, message, reason, owner = -1, changes, ignored, notes } = entry;
    const { packed } = this;
    const i = packed.row.length;
    const key = `${lane}\0${subject}\0${origin}`;
    if (!this.#rows.has(key)) this.#rows.set(key, packed.rows.push({ lane, subject, origin }) - 1);
    packed.row.push(this.#rows.get(key) ?? 0);
    packed.from.push(from);
    packed.length.push(Math.max(Math.round((to - from) * 10) / 10, 0));
    packed.tone.push(tones.indexOf(tone));
    packed.message.push(this.#intern(message));
    packed.reason.push(this.#intern(reason));
    packed.locator.push(this.#intern(locator));
    packed.owner.push(owner);
    packed.changes.push(this.#internChanges(changes));
    if (ignored?.length) packed.ignored[i] = this.#internChanges(ignored);
    if (notes?.length) packed.notes[i] = notes.map(this.#intern);
  }

  /** Each attempt goes in the first slot that is free, which shows how many ran side by side. */
  addCases(cases: PageCase[]): void {
    const freeAt: number[] = [];
    const attempts = cases.flatMap((one) => one.attempts.map((steps) => ({ one, steps, ...spanOf(one, steps) })));
    for (const { one, steps, from, to } of attempts.sort((a, b) => a.from - b.from)) {
      const free = freeAt.findIndex((at) => at <= from);
      const slot = free < 0 ? freeAt.length : free;
      freeAt[slot] = to;
      const status = steps === one.attempts.at(-1) ? one.status : "failed";
      const tone = status === "flaky" ? "warning" : toneOf[status];
      const owner = one.id;
      const subject = `slot ${slot + 1}`;
      this.addAlways({ lane: "cases", subject, from, to, tone, message: one.name, reason: status, owner });
      for (const step of steps) this.addAlways({ ...stepEntry(step), subject: one.name, owner });
    }
  }

  addFindings(monitors: PageMonitor[]): void {
    for (const { monitor, heading, status, findings } of monitors) {
      for (const { message, from, to, locator, owner, excused } of findings) {
        const tone = excused ? "muted" : status === "failed" ? "error" : "warning";
        const excuse = excused ? { reason: "excused", notes: [`Excused: ${excused}`] } : {};
        const subject = `${monitor}: ${heading}`;
        this.addAlways({ lane: "findings", subject, from, to, tone, message, owner, ...excuse }, locator);
      }
    }
  }

  #internChanges(changes: Interval["changes"] = []): number[] {
    return changes.flatMap(({ path, before, after, manager }) => [path, before, after, manager].map(this.#intern));
  }

  readonly #intern = (given: string | undefined): number => {
    const text = String(given ?? "");
    const known = this.#texts.get(text);
    if (known !== undefined) return known;
    this.#texts.set(text, this.packed.texts.length);
    return this.packed.texts.push(text) - 1;
  };
}

/** Without the cleanup. The last attempt's is as long as every report says that the case took. */
function spanOf({ attempts, startedAt, duration }: PageCase, steps: PageStep[]): { from: number; to: number } {
  const from = steps[0]?.from ?? 0;
  const isLatest = steps === attempts.at(-1) && startedAt !== undefined && startedAt <= from;
  if (isLatest) return { from: startedAt, to: startedAt + duration };
  return { from, to: steps.findLast(({ role }) => role !== "cleanup")?.to ?? from };
}

function stepEntry({ title, role, status, from, to }: PageStep): Omit<TimelineEntry, "subject"> {
  const tone = status === "passed" && role !== "step" ? "muted" : toneOf[status];
  return { lane: "steps", from, to, tone, message: title, reason: status };
}
