const unitMs: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const part = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy;

/** Milliseconds from Go's `1m30s` or `250ms`, or from a bare number of seconds. Nothing if it is neither. */
export function parseDuration(text: string): number | undefined {
  const spelt = /^[\d.]+$/.test(text) ? `${text}s` : text;
  const parts = [...spelt.matchAll(part)];
  if (parts.length === 0 || parts.map(([whole]) => whole).join("") !== spelt) return undefined;
  return parts.reduce((total, [, number, unit = ""]) => total + Number(number) * (unitMs[unit] ?? 0), 0);
}
