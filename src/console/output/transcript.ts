// Writes a dialogue's output to the log file, the asciicast and the observer. Secrets are masked here.
import { mask } from "../../data/masking.ts";
import { now } from "../../util/clock.ts";
import type { Source } from "../../util/errors.ts";
import { shorten } from "../../util/words.ts";
import { asksForPassword } from "../definition/passwords.ts";
import { quoted, visibleText } from "../text/escapes.ts";
import { maxCaptured, Redactor } from "../text/redactor.ts";
import { Backlog } from "./backlog.ts";
import { castEvent, castHeader, OutputFile } from "./file.ts";

export interface StepSpan {
  from: number;
  to: number;
  level: "info" | "warning" | "error";
  message: string;
}

export interface Observer {
  /** Whole lines, as the log file has them. */
  onText?(text: string): void;
  /** The same lines without their timestamps, up to a limit. */
  onLog?(text: string): void;
  onWarning?(message: string, source?: Source): void;
  /** For a timeline, up to a limit. */
  onSpan?(span: StepSpan): void;
  onPhase?(name: "initconfig" | "test"): void;
  onSecret?(value: string): void;
  /** Hides secrets that the dialogue does not know of. */
  hide?(text: string): string;
}

export interface Files {
  log?: string;
  asciicast?: string;
}

/** A line from the device, fit to show. Asking for it writes out all that has been held back. */
export type LazyLine = () => string;

const linesKept = 12;
const maxLineKept = 400;
// Writing after each line would slow every round trip.
const batchMs = 100;
const batchLength = 64 * 1024;
const maxMebibytesObserved = 16;
const maxSpans = 10_000;
const maxCapturesObserved = 1000;
const maxOpenLine = 4 * maxLineKept;

const asOneLine = (text: string) => visibleText(text).replace(/[\r\n]+/g, " ");
const emptyBatch = () => ({ stamped: "", plain: "", cast: "", spans: [] as StepSpan[] });

export class Transcript {
  readonly #redactor = new Redactor();
  readonly #startedAt = now();
  readonly #warned = new Set<string>();
  readonly #backlog: Backlog;
  #header = "";
  #captures = 0;
  /** The device's unfinished line, with its secrets. */
  #rawLine = "";
  #isLineAnswered = false;
  #log?: OutputFile;
  #cast?: OutputFile;
  #batch = emptyBatch();
  #flushing?: NodeJS.Timeout;
  #room = maxMebibytesObserved * 2 ** 20;
  #spans = 0;
  #lastLines: string[] = [];
  #openLine = "";
  #second = { at: 0, text: "" };

  /** With `capturesSecrets`, all is held back until `release`: the device may show a secret before it is captured. */
  constructor(
    private readonly observer: Observer,
    private readonly onError: (error: unknown) => void,
    capturesSecrets: boolean,
  ) {
    // The observer can hide its own secrets only in a whole line.
    this.#backlog = new Backlog(() => capturesSecrets || (observer.hide !== undefined && this.#rawLine !== ""));
  }

  open(files: Files, title: string, header: string): void {
    if (files.log !== undefined) this.#log = new OutputFile(files.log);
    if (files.asciicast !== undefined) this.#cast = new OutputFile(files.asciicast);
    this.#header = this.hide(header);
    this.#log?.write(this.#header);
    this.#cast?.write(castHeader(this.hide(title), Date.now()));
  }

  addSecret(value: string, wasCaptured = false): void {
    if (!this.#redactor.add(value, wasCaptured)) return;
    if (wasCaptured) this.#captures++;
    // An endless test may have no end of captures, and the redactor keeps only the latest.
    if (!wasCaptured || this.#captures <= maxCapturesObserved) this.observer.onSecret?.(value);
    if (wasCaptured && this.#captures % (maxCaptured / 2) === 0) this.release();
    this.#hideInHeader();
  }

  /** Call before a command is logged. What answers a password prompt is a secret, declared or not. */
  willType(text: string): void {
    const isPassword = !this.#isLineAnswered && asksForPassword(visibleText(this.#rawLine));
    this.#isLineAnswered = true;
    // One character is a key press, which gets no Enter.
    if (isPassword && text.length > 1) this.addSecret(text, true);
    this.#learnFromObserver(text);
  }

  hide(text: string): string {
    const hidden = this.#redactor.hide(text);
    return this.observer.hide?.(hidden) ?? hidden;
  }

  log(text: string, line?: LazyLine): void {
    this.#backlog.add(text.length, (at) => this.#append(at, asOneLine(this.hide(text)) + asOneLine(line?.() ?? "")));
  }

  /** A program's output is masked as a whole, since it may wrap a secret. */
  logOutput(prefix: string, output: string): void {
    this.#backlog.add(output.length, (at) => {
      const lines = this.hide(output).split("\n");
      for (const line of lines) if (line.trim() !== "") this.#append(at, prefix + asOneLine(line));
    });
  }

  /** Each warning is given once. */
  readonly warn = (message: string, source?: Source): void => {
    const key = `${source?.line} ${message}`;
    if (this.#warned.has(key)) return;
    this.#warned.add(key);
    this.log(`WARNING: ${message}${source?.line ? ` (line ${source.line})` : ""}`);
    this.flush();
    this.observer.onWarning?.(this.hide(message), source);
  };

  /** Gives the line so far. */
  received(raw: string, endsLine: boolean): LazyLine {
    const isInPieces = this.#rawLine !== "" || raw.includes("\x1b");
    this.#rawLine = (this.#rawLine + raw).slice(-maxOpenLine - raw.length);
    if (isInPieces) this.#learnFromObserver(visibleText(this.#rawLine));
    if (endsLine) this.#rawLine = "";
    if (raw !== "") this.#isLineAnswered = false;
    let line: string | undefined;
    this.#backlog.add(raw.length, (at) => {
      line = this.#writeReceived(at, raw, endsLine);
    });
    return () => {
      if (line === undefined) this.release();
      return line ?? "";
    };
  }

  sent(text: string): void {
    this.#backlog.add(text.length, (at) => {
      const hidden = this.hide(text);
      this.#append(at, `SENT ${quoted(hidden)}`);
      this.#record(at, "i", hidden);
    });
  }

  /** A chapter of the asciicast, and a bar on the timeline. */
  span(from: number, message: string, level: StepSpan["level"] = "info"): void {
    if (++this.#spans > maxSpans && level !== "error") return;
    this.#backlog.add(message.length, (at) => {
      const hidden = this.hide(message);
      this.#record(at, "m", hidden);
      this.#batch.spans.push({ from, to: at, level, message: hidden });
      this.#flushSoon();
    });
  }

  phase(name: "initconfig" | "test"): void {
    this.flush();
    this.observer.onPhase?.(name);
  }

  /** Writes out what has been held back. */
  release(): void {
    this.#backlog.release();
  }

  lastLines(): string[] {
    this.release();
    const open = shorten(visibleText(this.#openLine).trim(), maxLineKept);
    return [...this.#lastLines, ...(open === "" ? [] : [open])];
  }

  close(): void {
    this.release();
    this.flush();
    this.#log?.close();
    this.#cast?.close();
    this.#log = this.#cast = undefined;
  }

  #writeReceived(at: number, raw: string, endsLine: boolean): string {
    const hidden = this.#redactor.hideNext(raw, endsLine);
    const text = this.observer.hide?.(hidden) ?? hidden;
    if (text.trim() !== "") this.#append(at, `DEV ${quoted(text)}`);
    this.#record(at, "o", text);
    this.#openLine = (this.#openLine + text).slice(-maxOpenLine);
    const line = shorten(visibleText(this.#openLine).trim(), maxLineKept);
    if (endsLine) this.#openLine = "";
    if (endsLine && line !== "" && this.#lastLines.push(line) > linesKept) this.#lastLines.shift();
    return line;
  }

  /** Adds the observer's secrets to ours, so that they are masked even when split across reads. */
  #learnFromObserver(text: string): void {
    const hidden = this.observer.hide?.(text) ?? text;
    if (hidden === text) return;
    const [first = "", ...others] = hidden.split(/\*{3,}/);
    let at = first.length;
    for (const [i, kept] of others.entries()) {
      const end = i === others.length - 1 ? text.length - kept.length : text.indexOf(kept, at + 1);
      if (end > at) this.#redactor.add(text.slice(at, end), true);
      at = end + kept.length;
    }
  }

  /** The header lists the commands, and one may since have turned out to be a secret. Its size must stay. */
  #hideInHeader(): void {
    const hidden = this.#log ? this.hide(this.#header) : this.#header;
    if (hidden === this.#header) return;
    const size = Buffer.byteLength(this.#header);
    const fitted = Buffer.byteLength(hidden) > size ? hidden.replaceAll(mask, "*") : hidden;
    this.#header = `${fitted.slice(0, -1)}${" ".repeat(size - Buffer.byteLength(fitted))}\n`;
    this.#log?.writeOver(this.#header);
  }

  #append(at: number, line: string): void {
    this.#batch.stamped += `${this.#timestamp(at)} - +++> ${line}\n`;
    if (this.#room > 0) this.#batch.plain += `${line}\n`;
    this.#flushSoon();
  }

  #record(at: number, code: "o" | "i" | "m", text: string): void {
    if (!this.#cast || text === "") return;
    this.#batch.cast += castEvent(at - this.#startedAt, code, text);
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
      if (stamped !== "") this.observer.onText?.(stamped);
      if (plain !== "") {
        this.#room -= plain.length;
        const rest = this.#room > 0 ? "" : `[after ${maxMebibytesObserved} MiB, the rest is only in the log file]`;
        this.observer.onLog?.((plain + rest).trimEnd());
      }
      for (const span of spans) this.observer.onSpan?.(span);
      if (stamped !== "") this.#log?.write(stamped);
      if (cast !== "") this.#cast?.write(cast);
    } catch (error) {
      this.onError(error);
    }
  }

  /** Local time, as `2019-10-25 12:00:00.123456`. */
  #timestamp(time: number): string {
    const at = Math.floor(time / 1000) * 1000;
    if (at !== this.#second.at) {
      const local = new Date(at - new Date(at).getTimezoneOffset() * 60_000);
      this.#second = { at, text: local.toISOString().slice(0, 19).replace("T", " ") };
    }
    return `${this.#second.text}.${String(Math.floor((time - at) * 1000)).padStart(6, "0")}`;
  }
}
