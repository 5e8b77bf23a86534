// The Kubernetes Events that a failed case lists, for those that no monitor put on the timeline.
import type { PageCase } from "./model.ts";
import type { TimelineEntry } from "./timeline.ts";

const eventLine = /^(Normal|Warning) (\S*) (\S+) (\S+): (.*)$/;

const keyOf = ({ origin, locator: { namespace, kind, name } = {}, message }: TimelineEntry) =>
  JSON.stringify([origin, namespace, kind, name, message.replace(/ \(\d+ times\)$/, "")]);

export class ListedEvents {
  readonly #watched = new Set<string>();
  readonly #listed: TimelineEntry[] = [];

  onInterval(entry: TimelineEntry): void {
    if (entry.lane === "events") this.#watched.add(keyOf(entry));
  }

  /** `times` are those of the lines, where the record has them. */
  onList(one: PageCase, namespace: string, at: number, text: string, times: number[] = []): void {
    const earliest = one.attempts.findLast((steps) => (steps[0]?.from ?? 0) <= at)?.[0]?.from ?? at;
    let last: TimelineEntry | undefined;
    for (const [n, line] of text.split("\n").entries()) {
      const [, type, reason, kind = "", name = "", said] = eventLine.exec(line) ?? [];
      if (last && !type) {
        last.message += `\n${line}`;
        continue;
      }
      const time = times[n] ?? Number.NaN;
      // The cluster's clock gives whole seconds, and may not agree with ours.
      const from = Number.isFinite(time) ? Math.min(Math.max(time, earliest), at) : at;
      last = {
        ...{ lane: "events", owner: one.id, origin: one.origin, from, to: from, reason },
        subject: type ? `${kind} ${namespace}/${name}` : `Namespace ${namespace}`,
        tone: type === "Warning" ? "warning" : "info",
        message: type ? `${reason}: ${said}` : line,
        locator: type ? { kind, name, namespace } : undefined,
      };
      this.#listed.push(last);
    }
  }

  entries(): TimelineEntry[] {
    return this.#listed.filter((entry) => !this.#watched.has(keyOf(entry)));
  }
}
