// The controllers' output, as the timeline's lane `log`.
import type { RunEvent } from "../../record/events.ts";
import { count } from "../../util/words.ts";
import { printable } from "../text.ts";
import { continues, type Level, levelOf } from "./log-levels.ts";
import type { Owners } from "./owners.ts";
import { LogTail } from "./tail.ts";
import type { TimelineEntry } from "./timeline.ts";

/** A line, with the stack trace or other lines that go on from it. */
interface Entry {
  controller: string;
  origin?: string;
  at: number;
  text: string;
  level?: Level;
  /** It is our note of lines that the record lacks. */
  isGap?: boolean;
}

// Characters of all the controllers together, where an entry costs 100 more.
const maxLogs = 64 * 1024 * 1024;
const maxEntry = 64 * 1024;
// A program may print one stack trace in several writes.
const maxPauseMs = 100;

export class ControllerLogs {
  readonly #tail = new LogTail<Entry>(maxLogs, 100);
  /** Each controller's latest entry, which may yet go on. */
  readonly #open = new Map<string, Entry>();
  readonly #leftOut = new Map<string, number>();

  /** `name` is the controller's, as the page shows it. */
  add(
    { controller, origin, lines, leftOut }: RunEvent & { type: "controller-output" },
    name: string,
    at: number,
  ): void {
    if (leftOut) {
      this.#close(name);
      this.#leftOut.set(name, (this.#leftOut.get(name) ?? 0) + leftOut);
      const text = `… ${count(leftOut, "line")} left out here, past the record's limit`;
      this.#tail.add({ controller, origin, at, text, isGap: true });
    }
    for (const line of lines) {
      const text = /[^\t -~]/.test(line) ? printable(line) : line;
      const open = this.#open.get(name);
      if (open && at - open.at <= maxPauseMs && open.text.length < maxEntry && continues(text, open.level)) {
        open.text += `\n${text}`;
      } else {
        this.#close(name);
        this.#open.set(name, { controller, origin, at, text, level: levelOf(text) });
      }
    }
  }

  finish(owners: Owners): { entries: TimelineEntry[]; notices: string[] } {
    for (const name of this.#open.keys()) this.#close(name);
    const { entries, dropped } = this.#tail.kept();
    const notices = [...this.#leftOut].map(
      ([name, lines]) => `${name} printed more than a record keeps: ${count(lines, "line")} left out, where marked`,
    );
    if (dropped > 0) notices.push(`the log is too long for a page: the record has ${count(dropped, "earlier line")}`);
    return {
      notices,
      entries: entries.map(({ controller, origin, at, text, level = "info", isGap }) => ({
        ...{ lane: "log", subject: controller, origin, from: at, to: at, message: text },
        tone: isGap ? "warning" : level === "debug" ? "muted" : level,
        reason: isGap ? "left out" : level,
        owner: isGap ? undefined : owners.namedIn(text, { from: at, origin }),
      })),
    };
  }

  #close(name: string): void {
    const entry = this.#open.get(name);
    this.#open.delete(name);
    if (entry) this.#tail.add(entry);
  }
}
