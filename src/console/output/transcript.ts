// All that a dialogue says of itself: the log file, the asciicast and its observer's share. Secrets stop here.
import { now } from "../../data/clock.ts";
import type { Source } from "../../data/errors.ts";
import { shorten } from "../../data/words.ts";
import { quoted, visibleText } from "../text/escapes.ts";
import { Redactor } from "../text/redactor.ts";
import { castEvent, castHeader } from "./asciicast.ts";
import { OutputFile } from "./file.ts";

export interface Span {
  from: number;
  to: number;
  level: "info" | "warning" | "error";
  message: string;
}

export interface Observer {
  /** Whole lines, as the log file has them. */
  onText?(text: string): void;
  /** The same lines without their times, up to a limit. */
  onLog?(text: string): void;
  onWarning?(message: string, source?: Source): void;
  /** For a timeline, up to a limit. */
  onSpan?(span: Span): void;
  onPhase?(name: "initconfig" | "test"): void;
  onSecret?(value: string): void;
  /** Hides secrets that the dialogue does not know of. */
  hide?(text: string): string;
}

export interface Files {
  log?: string;
  asciicast?: string;
}

const linesKept = 12;
const longestLineKept = 400;
// Writing after each line would slow every round trip.
const batchMs = 100;
const batchLength = 64 * 1024;
const mostMebibytesObserved = 16;
const mostSpans = 10_000;

const emptyBatch = () => ({ stamped: "", plain: "", cast: "", spans: [] as Span[] });

export class Transcript {
  readonly #observer: Observer;
  readonly #onError: (error: unknown) => void;
  readonly #redactor = new Redactor();
  readonly #startedAt = now();
  readonly #warned = new Set<string>();
  #log?: OutputFile;
  #cast?: OutputFile;
  #batch = emptyBatch();
  #flushing?: NodeJS.Timeout;
  #room = mostMebibytesObserved * 2 ** 20;
  #spans = 0;
  #lastLines: string[] = [];
  #openLine = "";
  #second = { at: 0, text: "" };

  constructor(observer: Observer, onError: (error: unknown) => void) {
    this.#observer = observer;
    this.#onError = onError;
  }

  open(files: Files, title: string, header: string): void {
    if (files.log !== undefined) this.#log = new OutputFile(files.log);
    if (files.asciicast !== undefined) this.#cast = new OutputFile(files.asciicast);
    this.#log?.write(this.hide(header));
    this.#cast?.write(castHeader(this.hide(title), Date.now()));
  }

  addSecret(value: string, wasCaptured = false): void {
    this.#redactor.add(value, wasCaptured);
    // Nothing but the dialogue sees what it captures, and there may be no end of those.
    if (!wasCaptured) this.#observer.onSecret?.(value);
  }

  hide(text: string): string {
    const hidden = this.#redactor.hide(text);
    return this.#observer.hide?.(hidden) ?? hidden;
  }

  log(text: string): void {
    this.#append(visibleText(this.hide(text)).replace(/[\r\n]+/g, " "));
  }

  /** Each warning is given once. */
  readonly warn = (message: string, source?: Source): void => {
    const key = `${source?.line} ${message}`;
    if (this.#warned.has(key)) return;
    this.#warned.add(key);
    this.log(`WARNING: ${message}${source?.line ? ` (line ${source.line})` : ""}`);
    this.flush();
    this.#observer.onWarning?.(this.hide(message), source);
  };

  /** Gives the line so far, fit to show. */
  received(raw: string, endsLine: boolean): string {
    const hidden = this.#redactor.hideNext(raw, endsLine);
    const text = this.#observer.hide?.(hidden) ?? hidden;
    if (text.trim() !== "") this.#append(`DEV ${quoted(text)}`);
    this.#record("o", text);
    this.#openLine = (this.#openLine + text).slice(-4 * longestLineKept);
    const line = shorten(visibleText(this.#openLine).trim(), longestLineKept);
    if (endsLine) this.#openLine = "";
    if (endsLine && line !== "" && this.#lastLines.push(line) > linesKept) this.#lastLines.shift();
    return line;
  }

  sent(text: string): void {
    const hidden = this.hide(text);
    this.#append(`SENT ${quoted(hidden)}`);
    this.#record("i", hidden);
  }

  /** A chapter of the asciicast, and a bar on the timeline. */
  span(from: number, message: string, level: Span["level"] = "info"): void {
    if (++this.#spans > mostSpans && level !== "error") return;
    const hidden = this.hide(message);
    this.#record("m", hidden);
    this.#batch.spans.push({ from, to: now(), level, message: hidden });
    this.#flushSoon();
  }

  phase(name: "initconfig" | "test"): void {
    this.flush();
    this.#observer.onPhase?.(name);
  }

  lastLines(): string[] {
    const open = shorten(visibleText(this.#openLine).trim(), longestLineKept);
    return [...this.#lastLines, ...(open === "" ? [] : [open])];
  }

  close(): void {
    this.flush();
    this.#log?.close();
    this.#cast?.close();
    this.#log = this.#cast = undefined;
  }

  #append(line: string): void {
    this.#batch.stamped += `${this.#timestamp()} - +++> ${line}\n`;
    if (this.#room > 0) this.#batch.plain += `${line}\n`;
    this.#flushSoon();
  }

  #record(code: "o" | "i" | "m", text: string): void {
    if (!this.#cast || text === "") return;
    this.#batch.cast += castEvent(now() - this.#startedAt, code, text);
    this.#flushSoon();
  }

  #flushSoon(): void {
    if (this.#batch.stamped.length + this.#batch.cast.length > batchLength) this.flush();
    else this.#flushing ??= setTimeout(() => this.flush(), batchMs);
  }

  flush(): void {
    const { stamped, plain, cast, spans } = this.#batch;
    this.#batch = emptyBatch();
    clearTimeout(this.#flushing);
    this.#flushing = undefined;
    try {
      if (stamped !== "") this.#observer.onText?.(stamped);
      if (plain !== "") {
        this.#room -= plain.length;
        const rest = this.#room > 0 ? "" : `[after ${mostMebibytesObserved} MiB, the rest is only in the log file]`;
        this.#observer.onLog?.((plain + rest).trimEnd());
      }
      for (const span of spans) this.#observer.onSpan?.(span);
      if (stamped !== "") this.#log?.write(stamped);
      if (cast !== "") this.#cast?.write(cast);
    } catch (error) {
      this.#onError(error);
    }
  }

  /** Local time, as `2019-10-25 12:00:00.123456`. */
  #timestamp(): string {
    const time = now();
    const at = Math.floor(time / 1000) * 1000;
    if (at !== this.#second.at) {
      const local = new Date(at - new Date(at).getTimezoneOffset() * 60_000);
      this.#second = { at, text: local.toISOString().slice(0, 19).replace("T", " ") };
    }
    return `${this.#second.text}.${String(Math.floor((time - at) * 1000)).padStart(6, "0")}`;
  }
}
