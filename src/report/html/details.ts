// Collects what the page needs and the folded state drops: intervals, logs, requests, objects and warnings.

import type { JsonMap } from "../../data/json.ts";
import type { Interval, RunEvent } from "../../record/events.ts";
import type { RunState } from "../../record/run-state.ts";
import { formatSource } from "../../util/errors.ts";
import { isSettledFinding } from "../openshift.ts";
import { titleOf } from "../problems.ts";
import { sinceStart } from "./cases.ts";
import { ControllerLogs } from "./controller-log.ts";
import { type ControllerEvent, Controllers, controllerName } from "./controllers.ts";
import { Deletions } from "./deletions.ts";
import { ListedEvents } from "./listed-events.ts";
import type { PageCase, PageLog, PageWarning, Tone } from "./model.ts";
import { Owners } from "./owners.ts";
import { Requests } from "./requests.ts";
import { StartUp } from "./start-up.ts";
import { LogTail } from "./tail.ts";
import { type TimelineEntry, TimelinePacker } from "./timeline.ts";

type LogEntry = PageLog["entries"][number];

// Characters of each case's log, and of all of them together.
const maxLog = 1024 * 1024;
const maxLogs = 64 * 1024 * 1024;

export class Details {
  readonly timeline = new TimelinePacker();
  readonly warnings = new Map<string, PageWarning>();
  readonly objects = new Map<number, JsonMap[]>();
  readonly controllers = new Controllers();
  readonly startUp = new StartUp();
  readonly unsettledFindings: Interval[] = [];
  readonly owners: Owners;
  readonly #logs = new Map<number | undefined, LogTail<LogEntry>>();
  readonly #controllerLogs = new ControllerLogs();
  readonly #requests = new Requests();
  readonly #deletions = new Deletions();
  readonly #listedEvents = new ListedEvents();
  /** Of each case's current attempt. */
  readonly #namespaces = new Map<number, string>();
  readonly #cases: Map<number | undefined, PageCase>;
  readonly #run: RunState;

  constructor(run: RunState, cases: PageCase[]) {
    this.#run = run;
    this.#cases = new Map(cases.map((one) => [one.id, one]));
    this.owners = new Owners(cases);
    for (const { id, steps, earlierAttempts } of run.cases.values()) {
      const problems = [...earlierAttempts, steps].flat().flatMap((step) => step.problems);
      for (const { object } of problems) if (object) this.owners.claimObject(object, id);
    }
  }

  apply(event: RunEvent): void {
    const at = sinceStart(this.#run, event.at);
    // A user's own monitor may have left out either end.
    const from = "from" in event && Number.isFinite(event.from) ? sinceStart(this.#run, event.from) : at;
    const one = this.#cases.get("case" in event ? event.case : undefined);
    const done = this.startUp.apply(event, at, from);
    if (done) this.timeline.add(done);
    switch (event.type) {
      case "case-started":
        if (one) one.origin = event.origin;
        this.#namespaces.set(event.case, event.namespace);
        this.owners.claim(event.namespace, event.case);
        break;
      case "step-started":
        this.#log(event.case, { at, kind: "step", text: titleOf(event) });
        break;
      case "log": {
        const { kind, text } = event;
        if (!text) break;
        if (one && kind === "event") {
          const times = event.times?.map((time) => (time === null ? Number.NaN : sinceStart(this.#run, time)));
          this.#listedEvents.onList(one, this.#namespaces.get(one.id) ?? "", at, text, times);
          break;
        }
        this.#log(event.case, { at, kind: kind === "event" ? "output" : kind, text });
        if (one) this.#deletions.onLog(one.id, at, text);
        break;
      }
      case "case-paused":
        this.#log(event.case, { at, kind: "action", text: event.text });
        break;
      case "cause-found":
        if (one) this.#onCause(one, at, event.cause);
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
      case "interval":
        this.#onInterval(event, from);
        break;
      case "controller-rights":
      case "controller-output":
      case "watch-started":
      case "permission-used":
      case "request":
        this.#onController(event, from, at);
        break;
    }
  }

  /** Adds to the timeline what had to wait for the last event. Gives what the controllers' log lacks. */
  finish(): string[] {
    const requests = this.#requests.entries().map((entry) => ({ ...entry, owner: this.owners.of(entry) }));
    const deletions = this.#deletions.entries([...this.#cases.values()]);
    for (const entry of [...this.startUp.inferredEntries(), ...requests, ...deletions, ...this.#listedEvents.entries()])
      this.timeline.add(entry);
    const { entries, notices } = this.#controllerLogs.finish(this.owners);
    for (const entry of entries) this.timeline.addAlways(entry);
    return notices;
  }

  logOf(id: number | undefined): PageLog {
    return this.#logs.get(id)?.kept() ?? { entries: [], dropped: 0 };
  }

  #onInterval(event: RunEvent & { type: "interval" }, from: number): void {
    if (event.lane === "findings") {
      if (!isSettledFinding(event, this.#run)) this.unsettledFindings.push(event);
      return;
    }
    const to = sinceStart(this.#run, Number.isFinite(event.to) ? event.to : this.#run.now);
    const entry: TimelineEntry = { ...event, from, to, tone: toneOf(event) };
    entry.owner = event.case ?? this.owners.of(entry);
    this.#listedEvents.onInterval(entry);
    if (!this.#deletions.take(entry)) this.timeline.add(entry);
  }

  #onController(event: ControllerEvent, from: number, at: number): void {
    const message = this.controllers.apply(event);
    if (message) {
      const row = { lane: "controllers", subject: `controller ${event.controller}`, origin: event.origin };
      this.timeline.add({ ...row, from: at, to: at, tone: "info", message });
    }
    if (event.type === "controller-output") this.#controllerLogs.add(event, controllerName(event), at);
    if (event.type !== "request") return;
    const request = { ...event, from, to: at };
    this.#requests.add(request);
    this.#deletions.onRequest(request);
  }

  #onCause(one: PageCase, at: number, cause: string): void {
    const step = one.attempts.flat().findLast(({ from }) => from <= at);
    // A step that was cut short has no explanation of its own.
    if (step?.status === "interrupted") step.cause = cause;
    const isHarmless = step?.status === "passed";
    this.timeline.add({
      ...{ lane: "causes", subject: one.name, owner: one.id, from: at, to: at, message: cause },
      ...(isHarmless ? { tone: "warning", notes: ["The step passed all the same."] } : { tone: "error" }),
    });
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
