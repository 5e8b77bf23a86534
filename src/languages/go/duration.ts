// Go's durations, such as `1h30m` and `-1.5s`, in nanoseconds.
import { hour, minute, parseNanoseconds, second } from "../../util/duration.ts";
import { GoFailure } from "./errors.ts";
import { withinInt64 } from "./parse-number.ts";
import { decodeUtf8, encodeUtf8, quote } from "./text.ts";

const microseconds = encodeUtf8("\u00b5s");

export function parseGoDuration(text: string): bigint {
  const duration = withinInt64(parseNanoseconds(decodeUtf8(text)));
  if (duration !== undefined) return duration;
  throw new GoFailure(`${quote(text)} is not a duration; the units are ns, us, ms, s, m and h`);
}

export function formatGoDuration(duration: bigint): string {
  if (duration < 0n) return `-${formatGoDuration(-duration)}`;
  if (duration === 0n) return "0s";
  if (duration < 1000n) return `${duration}ns`;
  if (duration < 1_000_000n) return `${Number(duration) / 1e3}${microseconds}`;
  if (duration < second) return `${Number(duration) / 1e6}ms`;
  const hours = duration >= hour ? `${duration / hour}h` : "";
  const minutes = duration >= minute ? `${(duration % hour) / minute}m` : "";
  return `${hours}${minutes}${(Number(duration % minute) / 1e9).toFixed(9).replace(/\.?0+$/, "")}s`;
}
