// Collects what the page needs and the folded state drops: intervals, logs, objects and warnings.

import type { JsonMap } from "../../data/json.ts";
import type { Interval, RunEvent } from "../../record/events.ts";
import type { RunState } from "../../record/run-state.ts";
import { formatSource } from "../../util/errors.ts";
import { isSettledFinding } from "../openshift.ts";
import { titleOf } from "../problems.ts";
import { sinceStart } from "./cases.ts";
import type { PageLog, PageWarning, Tone } from "./model.ts";
import { formatLocator, TimelinePacker } from "./timeline.ts";

type LogEntry = PageLog["entries"][number];

// Characters of each case's log, and of all of them together.
const maxLog = 1024 * 1024;
const maxLogs = 64 * 1024 * 1024;

export class Details {
  readonly timeline = new TimelinePacker();
  readonly warnings = new Map<string, PageWarning>();
  readonly objects = new Map<number, JsonMap[]>();
  readonly #logs = new Map<number | undefined, LogTail>();
  /** A namespace that several cases share has no owner. */
  readonly #owners = new Map<string | undefined, number | undefined>();
  readonly #run: RunState;

  constructor(run: RunState) {
    this.#run = run;
    for (const { id, namespace } of run.cases.values()) if (namespace) this.#claim(namespace, id);
  }

  apply(event: RunEvent): void {
    const at = sinceStart(this.#run, event.at);
    switch (event.type) {
      case "case-started":
        this.#claim(event.namespace, event.case);
        break;
      case "step-started":
        this.#log(event.case, { at, kind: "step", text: titleOf(event) });
        break;
      case "log":
        if (event.text) this.#log(event.case, { at, kind: event.kind, text: event.text });
        break;
      case "case-paused":
        this.#log(event.case, { at, kind: "action", text: event.text });
        break;
      case "final-state":
        this.objects.set(event.case, event.objects);
        break;
      case "warning": {
        const warning = {
          message: event.message,
          source: event.source && formatSource(event.source),
          case: event.case,
        };
        this.warnings.set(JSON.stringify(warning), warning);
        break;
      }
      case "interval": {
        if (isSettledFinding(event, this.#run)) break;
        // A user's own monitor may have left out either end.
        const from = Number.isFinite(event.from) ? event.from : event.at;
        this.timeline.add({
          ...event,
          from: sinceStart(this.#run, from),
          to: sinceStart(this.#run, Number.isFinite(event.to) ? event.to : this.#run.now),
          tone: toneOf(event),
          locator: formatLocator(event.locator),
          owner: event.case ?? this.#owners.get(event.locator?.namespace),
        });
        break;
      }
    }
  }

  logOf(id: number | undefined): PageLog {
    return this.#logs.get(id)?.kept() ?? { entries: [], dropped: 0 };
  }

  #claim(namespace: string, id: number): void {
    const isShared = this.#owners.has(namespace) && this.#owners.get(namespace) !== id;
    this.#owners.set(namespace, isShared ? undefined : id);
  }

  #log(id: number | undefined, entry: LogEntry): void {
    if (!this.#logs.has(id)) this.#logs.set(id, new LogTail(Math.min(maxLog, maxLogs / (this.#run.cases.size + 1))));
    this.#logs.get(id)?.add(entry);
  }
}

/** A pod's start-up and shutdown are muted, so that the time when it was ready stands out. */
function toneOf({ lane, level, reason }: Interval): Tone {
  if (level === "error" || level === "warning") return level;
  return lane === "pods" && reason !== undefined && reason !== "Ready" ? "muted" : "info";
}

/** The end of a log, which is where programs say what went wrong. */
class LogTail {
  #entries: LogEntry[] = [];
  #length = 0;
  #dropped = 0;

  constructor(private readonly maxLength: number) {}

  add(entry: LogEntry): void {
    const isCut = entry.text.length > this.maxLength;
    const kept = isCut ? { ...entry, text: `…${entry.text.slice(-this.maxLength)}` } : entry;
    this.#entries.push(kept);
    this.#length += weightOf(kept);
    if (this.#length > 2 * this.maxLength) this.kept();
  }

  kept(): PageLog {
    let excess = 0;
    for (const entry of this.#entries.slice(0, -1)) {
      if (this.#length <= this.maxLength) break;
      this.#length -= weightOf(entry);
      excess++;
    }
    this.#entries = this.#entries.slice(excess);
    this.#dropped += excess;
    return { entries: this.#entries, dropped: this.#dropped };
  }
}

// An entry costs its time and kind too, however short its text.
const weightOf = ({ text }: LogEntry) => text.length + 40;
