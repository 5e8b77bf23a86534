// Keeps the errors and panics of an operator's log, each repeat folded into a count.
import { BoundedMap } from "../util/collections.ts";
import { parseLogLine, summaryOf } from "./log-line.ts";
import { ownFrame } from "./stack.ts";

export interface LoggedError {
  isPanic: boolean;
  text: string;
  /** The namespace that the line's fields name. */
  namespace?: string;
  /** The latest line, whole. */
  line: string;
  trace: string[];
  count: number;
  from: number;
  to: number;
}

const maxLine = 16 * 1024;
const maxTraceLines = 120;
const mayMatter = /err|panic|fatal|fail|exception|critical|severe|^[EF]\d{4} /i;
const goPanic =
  /^(?:panic|fatal error): (.*)|http2?: panic serving \S+ (.*)|Observed a panic(?: in reconciler)?:? ?(.*)/;
const rustPanic = /^thread '.*' (?:\(\d+\) )?panicked at /;
// The start of an exception in Java or Node.js, and the end of one in Python.
const exception = /^(?:Exception in thread "[^"]*" |Caused by: )?((?:[\w$]+\.)*\w*(?:Error|Exception)\b(?::.*)?)$/;
const partOfTrace = /^(\s|$|goroutine \d|\[signal |created by |Traceback |note: |[\w./@*()[\]%-]+(\(.*\))?$)/;

export class LogReader {
  readonly #errors = new BoundedMap<string, LoggedError>(500);
  /** The entry whose stack trace may still be coming. */
  #open?: LoggedError;

  get errors(): LoggedError[] {
    return [...this.#errors.values()];
  }

  read(lines: string[], at: number): void {
    for (const whole of lines) {
      const line = whole.slice(0, maxLine);
      if (this.#continues(line)) continue;
      this.#open = mayMatter.test(line) ? this.#start(line, at) : undefined;
    }
  }

  #continues(line: string): boolean {
    const open = this.#open;
    if (!open) return false;
    const isMessage = open.isPanic ? open.text === "" : exception.test(line) && !open.text.includes(line);
    if (isMessage) open.text = [open.text, line.trim()].filter(Boolean).join(": ");
    const isPart = isMessage || partOfTrace.test(line) || exception.test(line);
    // Only the first trace of an entry is kept, and its end matters most in Python.
    if (isPart && open.count === 1 && open.trace.length < maxTraceLines * (open.isPanic ? 1 : 4)) open.trace.push(line);
    return isPart;
  }

  #start(line: string, at: number): LoggedError | undefined {
    const parsed = parseLogLine(line);
    const { fields } = parsed;
    const [isGoPanic, ...reasons] = goPanic.exec(parsed.message) ?? [];
    const isPanic = !!isGoPanic || rustPanic.test(line);
    // controller-runtime logs a panic that it recovers from a second time, as the reconciler's error.
    if (!isPanic && (!(parsed.isError || exception.test(line)) || /^panic: /.test(summaryOf(parsed)))) return undefined;
    // Rust gives the reason on the next line.
    const reason = fields.get("panic") ?? reasons.find(Boolean) ?? (isGoPanic ? parsed.message : "");
    const text = isPanic ? reason : summaryOf(parsed);
    const namespace = [...fields].find(([key, value]) => value && /(^|[._])namespace$/i.test(key))?.[1];
    // A panic with no text yet is told from others by its place.
    const key = `${namespace} ${(text || line).replace(/[\da-f-]{8,}|[\d:.]{3,}/g, "")}`;
    const trace = [line, ...(fields.get("stacktrace") ?? fields.get("stack") ?? "").split("\n")];
    const known = this.#errors.get(key) ?? { isPanic, text, namespace, trace, count: 0, from: at };
    const error = { ...known, line, count: known.count + 1, to: at };
    this.#errors.set(key, error);
    return error;
  }
}

/** Where it happened, as `file:line`. Go's loggers attach a trace to any error, which says only where it was logged. */
export function placeOf({ isPanic, trace }: LoggedError): string | undefined {
  const frame = ownFrame(trace);
  return isPanic || !/\.go:\d+$/.test(frame ?? "") ? frame : undefined;
}
