/** Milliseconds since 1970, from a clock that never steps back while we run. */
export function now(): number {
  return Math.round((performance.timeOrigin + performance.now()) * 1000) / 1000;
}
