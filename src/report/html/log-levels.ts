// The level of a line of a controller's log, and whether it goes on from the line before.

import { parseLogLine } from "../../diagnose/log-line.ts";

export type Level = "debug" | "info" | "warning" | "error";

const levels: [RegExp, Level][] = [
  [/^(e|f|err|error|fatal|d?panic|critical|severe)$/i, "error"],
  [/^(w|warn|warning)$/i, "warning"],
  [/^(debug|trace|level\(-\d+\))$/i, "debug"],
  [/^(i|info|notice)$/i, "info"],
];

const forms = [
  // klog
  /^([IWEF])\d{4} \d\d:/,
  // JSON, from zap, slog, logrus and others
  /^\{.*?"(?:level|severity|levelname|lvl)": ?"([\w()-]+)"/,
  // logfmt, from slog and logrus
  /^(?:(?:time|ts|t|caller)=(?:"[^"]*"|\S+) )*(?:level|lvl)="?(\w+)/,
  // A word in capitals after a time or a logger's name: zap's console, Python, Java, Rust
  /^[^"{=]{0,80}?(?<![\w-])(TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|D?PANIC|FATAL|CRITICAL|SEVERE|LEVEL\(-\d+\))(?![\w-])/,
  // zap's console in lower case
  /^\S+\t([a-z]+)\t/,
];

const crash =
  /^(panic: |fatal error: |Traceback \(most|thread '.*' .*panicked|Exception in thread|[\w.$]*(Error|Exception)\b.*: )/;

/** Undefined for a line that states none. */
export function levelOf(line: string): Level | undefined {
  const head = line.slice(0, 1000);
  for (const form of forms) {
    const word = form.exec(head)?.[1];
    const level = word && levels.find(([names]) => names.test(word))?.[1];
    if (level) return level;
  }
  // The same judge as for a step's cause, so that a line which is blamed there is an error here.
  return crash.test(head) || (/err|fail/i.test(head) && parseLogLine(line).isError) ? "error" : undefined;
}

const frame =
  /^(goroutine \d+ \[|created by |\[signal |Caused by: |Traceback \(most|[\w.$]*(Error|Exception)\b|[\w./-]+\.[\w.*()[\]-]+(\(.*\))?$|panic\(|\}$)/;

/** A stack trace belongs with the error that it follows. */
export function continues(line: string, previous: Level | undefined): boolean {
  if (line.trim() === "") return true;
  if (/^\s/.test(line)) return !/^ ?[A-Z]{4,5} /.test(line);
  return previous === "error" && frame.test(line.slice(0, 400));
}
