// One line of an operator's log, read by its fields: zap (console and JSON), klog, logr, slog and logrus.
import { stripVTControlCharacters } from "node:util";
import { getKey, isMap, type Json } from "../data/json.ts";
import { parseOrNull } from "../kube/errors.ts";

export interface LogLine {
  isError: boolean;
  message: string;
  /** Nested keys are joined with dots. */
  fields: Map<string, string>;
}

const errorLevel = /^(err(or)?|dpanic|panic|fatal|crit(ical)?|severe)\b/i;
const quoted = String.raw`"(?:[^"\\]|\\.)*"`;
const pair = new RegExp(String.raw`(?<=^| )(${quoted}|[\w./-]+)=(${quoted}|\S*)`, "g");
const zapConsole = /^[^\t]*\t(DEBUG|INFO|WARN|ERROR|DPANIC|PANIC|FATAL|LEVEL\(-?\d+\))\t(.*)$/i;
const klog = /^([IWEF])\d{4} [\d:.]+ +\d+ \S+:\d+\] (.*)$/;
const levelWord = /(?:^|[ [])(TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|CRITICAL|SEVERE|FATAL)(?: *\]|:| ) *(.*)$/;

export function parseLogLine(given: string): LogLine {
  const text = stripVTControlCharacters(given).trimEnd();
  return fromJson(text) ?? fromZapConsole(text) ?? fromKlog(text) ?? fromPairs(text) ?? fromPlainText(text);
}

function flatten(value: Json | undefined, prefix = "", fields = new Map<string, string>()): Map<string, string> {
  for (const [key, inner] of Object.entries(isMap(value) ? value : {})) {
    if (isMap(inner) && prefix.length < 200) flatten(inner, `${prefix}${key}.`, fields);
    else fields.set(prefix + key, String(inner));
  }
  return fields;
}

function unquote(text: string): string {
  if (!text.startsWith('"')) return text;
  const value = parseOrNull(text);
  return typeof value === "string" ? value : text.slice(1, -1);
}

const pairsIn = (text: string) =>
  new Map([...text.matchAll(pair)].map(([, key = "", value = ""]) => [unquote(key), unquote(value)]));

function fromFields(fields: Map<string, string>): LogLine {
  const level = fields.get("level") ?? fields.get("severity") ?? fields.get("levelname");
  // logr gives an error no level, and klog's JSON gives all else a `v`.
  const isError = level === undefined ? !fields.has("v") && errorOf(fields) !== undefined : errorLevel.test(level);
  return { isError, message: fields.get("msg") ?? fields.get("message") ?? fields.get("fields.message") ?? "", fields };
}

function fromJson(text: string): LogLine | undefined {
  const value = text.startsWith("{") ? parseOrNull(text) : null;
  return isMap(value) ? fromFields(flatten(value)) : undefined;
}

function fromZapConsole(text: string): LogLine | undefined {
  const [, level, rest = ""] = zapConsole.exec(text) ?? [];
  if (!level) return undefined;
  const columns = rest.split("\t");
  const context = parseOrNull(columns.at(-1) ?? "");
  if (isMap(context)) columns.pop();
  const isError = errorLevel.test(level) || (/warn/i.test(level) && getKey(context, "error") !== undefined);
  return { isError, message: columns.at(-1) ?? "", fields: flatten(context) };
}

function fromKlog(text: string): LogLine | undefined {
  const [, level, rest = ""] = klog.exec(text) ?? [];
  if (!level) return undefined;
  const [message] = new RegExp(`^${quoted}`).exec(rest) ?? [];
  const fields = pairsIn(message ? rest.slice(message.length) : "");
  return { isError: level === "E" || level === "F", message: message ? unquote(message) : rest, fields };
}

function fromPairs(text: string): LogLine | undefined {
  const fields = /(^| )"?msg"?=/.test(text) ? pairsIn(text) : undefined;
  return fields && fromFields(fields);
}

/** slog's default handler, and the usual formats of Python, Java and Rust. */
function fromPlainText(text: string): LogLine {
  const [, level, rest = text] = levelWord.exec(text) ?? [];
  const fields = pairsIn(rest);
  const isError = level ? errorLevel.test(level) : /\b(error|failed)\b/i.test(text);
  const message = errorOf(fields) === undefined ? rest : rest.slice(0, rest.search(/(^| )[\w./-]+=/));
  return { isError, message, fields };
}

const errorOf = (fields: Map<string, string>) =>
  fields.get("error") ?? fields.get("err") ?? fields.get("fields.error") ?? fields.get("exception");

/** What a line says, without its time, level and context. */
export function summaryOf({ message, fields }: LogLine): string {
  // controller-runtime puts this before every error that a reconciler returns.
  const parts = [message === "Reconciler error" ? "" : message, errorOf(fields)];
  return parts.filter(Boolean).join(": ") || message;
}
