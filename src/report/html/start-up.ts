// What a run did before its first case, as the timeline's lane `start-up`.
import type { RunEvent } from "../../record/events.ts";
import type { TimelineEntry } from "./timeline.ts";

export interface Phase {
  label: string;
  from: number;
  to: number;
}

interface Part {
  phases: Phase[];
  connectedAt?: number;
  /** Of the first case, or else of the latest event. */
  endsAt: number;
  hasCases: boolean;
}

export class StartUp {
  /** By record. */
  readonly #parts = new Map<string | undefined, Part>();

  /** Gives an instant for each thing that the suite's set-up did. */
  apply(event: RunEvent, at: number, from = at): TimelineEntry | undefined {
    const { origin } = event;
    const part = this.#parts.get(origin) ?? { phases: [], endsAt: at, hasCases: false };
    this.#parts.set(origin, part);
    if (event.type === "interval" && event.lane === "start-up")
      part.phases.push({ label: event.message, from, to: at });
    if (part.hasCases) return undefined;
    part.endsAt = at;
    part.hasCases = event.type === "case-started";
    if (event.type === "cluster-chosen") part.connectedAt = at;
    if (event.type !== "log" || event.kind !== "action" || event.case !== undefined) return undefined;
    return { lane: "start-up", subject: "set-up", origin, from: at, to: at, tone: "info", message: event.text };
  }

  /** Of the record that began a case first. */
  phases(): Phase[] {
    const parts = [...this.#parts.values()].filter(({ hasCases }) => hasCases || this.#parts.size === 1);
    const [first] = parts.sort((a, b) => a.endsAt - b.endsAt);
    return first?.phases.length ? first.phases : this.#inferred();
  }

  inferredEntries(): TimelineEntry[] {
    return this.#inferred().map(({ label, from, to }) => ({
      ...{ lane: "start-up", subject: "phases", from, to },
      ...{ tone: "info", message: label },
    }));
  }

  /** A record without phases still says when the cluster was there. */
  #inferred(): Phase[] {
    const part = this.#parts.get(undefined);
    if (!part?.connectedAt || part.phases.length > 0 || this.#parts.size > 1) return [];
    return [
      { label: "starting or reaching the cluster", from: 0, to: part.connectedAt },
      { label: "setting up the suite", from: part.connectedAt, to: part.endsAt },
    ];
  }
}
