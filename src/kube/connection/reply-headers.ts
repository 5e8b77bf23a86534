// Parses the Retry-After and Warning headers.
import type { IncomingHttpHeaders } from "node:http";

const defaultRetryAfterMs = 1000;

/** How long to wait before asking again, or undefined if the reply is final. */
export function retryDelayMs(status: number, headers: IncomingHttpHeaders): number | undefined {
  if (status !== 429 && status < 500) return undefined;
  const asked = headers["retry-after"]?.trim() ?? "";
  if (/^\d+$/.test(asked)) return Number(asked) * 1000;
  const until = parseHttpDate(asked);
  if (until === undefined) return status === 429 ? defaultRetryAfterMs : undefined;
  // By the server's own clock, which may differ from ours.
  return Math.max(0, until - (parseHttpDate(headers.date ?? "") ?? Date.now()));
}

function parseHttpDate(text: string): number | undefined {
  // Date.parse alone finds a date in almost anything, and reads one with no zone as local time.
  const time = /\d\d:\d\d:\d\d/.test(text) ? Date.parse(`${text.replace(/ GMT$/, "")} GMT`) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}

/** The texts of `Warning: 299 - "…"` headers, which Node has joined with commas. */
export function warningsOf({ warning }: IncomingHttpHeaders): string[] {
  if (!warning) return [];
  const text = Buffer.from(warning, "latin1").toString();
  return [...text.matchAll(/(?:^|,) *(\d{3}) [^ ]+ "((?:[^"\\]|\\.)*)"/g)]
    .filter(([, code, quoted]) => code === "299" && quoted)
    .map(([, , quoted = ""]) => quoted.replace(/\\(.)/g, "$1").replace(/\p{Cc}/gu, " "));
}
