const trimmed = (number: number, digits: number) => String(Number(number.toFixed(digits)));
const padded = (number: number) => String(number).padStart(2, "0");

export function formatLength(ms: number): string {
  if (ms < 999.5) return `${trimmed(ms, ms < 10 ? 1 : 0)} ms`;
  if (ms < 119_500) return `${trimmed(ms / 1000, ms < 10_000 ? 2 : 1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** A time since the run started, as a stopwatch shows it: `1:02.500`. */
export function formatOffset(ms: number, digits = 3): string {
  const [whole = "", fraction] = (Math.abs(ms) / 1000).toFixed(digits).split(".");
  const [hours, minutes] = [Math.floor(Number(whole) / 3600), Math.floor(Number(whole) / 60) % 60];
  const clock = `${hours > 0 ? `${hours}:${padded(minutes)}` : minutes}:${padded(Number(whole) % 60)}`;
  return `${ms < 0 ? "−" : ""}${clock}${fraction ? `.${fraction}` : ""}`;
}

export function formatSpan(from: number, to: number): string {
  return to > from ? `${formatOffset(from)} for ${formatLength(to - from)}` : formatOffset(from);
}

export const formatUtc = (at: number): string => new Date(at).toISOString().replace("T", " ").replace("Z", " UTC");
export const formatCount = (number: number): string => number.toLocaleString("en");
