import { parseDuration } from "../util/duration.ts";

export type Budget =
  | { type: "count"; tests: number }
  | { type: "share"; share: number }
  | { type: "time"; ms: number }
  | { type: "confidence"; confidence: number };

/** From `0.95` or `95%`. Nothing unless it is above 0 and at most 1. */
export function parseShare(text: string): number | undefined {
  const [, number, percent] = /^(\d+\.?\d*|\.\d+) ?(%)?$/.exec(text.trim()) ?? [];
  const share = Number(number) / (percent ? 100 : 1);
  return share > 0 && share <= 1 ? share : undefined;
}

/** From `25`, `10%`, `5m` or `confidence=0.95`. */
export function parseBudget(spelt: string): Budget | undefined {
  const text = spelt.trim().toLowerCase();
  if (/^\d{1,15}$/.test(text)) return Number(text) > 0 ? { type: "count", tests: Number(text) } : undefined;
  if (text.startsWith("confidence=")) {
    const confidence = parseShare(text.slice("confidence=".length));
    return confidence === undefined ? undefined : { type: "confidence", confidence };
  }
  if (text.endsWith("%")) {
    const share = parseShare(text);
    return share === undefined ? undefined : { type: "share", share };
  }
  const ms = /[a-z]$/.test(text) ? parseDuration(text.replace("min", "m")) : undefined;
  return ms ? { type: "time", ms } : undefined;
}
