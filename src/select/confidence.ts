// How much of a ranking must run to catch a failing run with a given chance, from how earlier runs were ranked.
// If the next run is like the last n, its first failure comes within the k-th smallest of theirs with a chance of
// k / (n + 1), whatever the ranker: this is a conformal bound.

/** With fewer failing runs than this, no cut can have that chance. */
export function runsNeededFor(confidence: number): number {
  return Math.max(Math.ceil(confidence / (1 - confidence) - 1e-9), 10);
}

/** Only the latest runs count, because a ranker improves as it learns. There are enough of them to allow two misses. */
export function runsCountedFor(confidence: number): number {
  return Math.max(3 * runsNeededFor(confidence) + 2, 59);
}

/** The share of the tests to run, or nothing if the history is too short to tell. */
export function shareFor(confidence: number, firstFailures: readonly number[]): number | undefined {
  if (firstFailures.length < runsNeededFor(confidence)) return undefined;
  const latest = firstFailures.slice(-runsCountedFor(confidence)).sort((a, b) => a - b);
  return latest[Math.ceil((latest.length + 1) * confidence - 1e-9) - 1];
}

/** How many of the tests a share is. */
export function countOf(share: number, tests: number): number {
  return Math.min(Math.ceil(share * tests - 1e-9), tests);
}
