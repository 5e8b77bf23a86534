// How seatrial's and kuttl's cases are named in a history, whichever way they arrive.
import { createHash } from "node:crypto";
import { pathFrom } from "./change.ts";

/** The test folder as the user named it, then the case: reports hold no more than that. */
export function caseId({ group, name }: { group: string; name: string }): string {
  return /^\w+:\/\//.test(group) ? `${group}/${name}` : pathFrom(process.cwd(), `${group || "."}/${name}`);
}

export function digest(...parts: (string | Uint8Array)[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part).update("\0");
  return hash.digest("hex").slice(0, 24);
}

/** The same for a run's record and for its JUnit report, which holds no id. */
export function fingerprint(starts: readonly { test: string; at: number }[]): string {
  return `cases:${digest(...starts.map(({ test, at }) => `${test}@${Math.floor(at)}`).sort())}`;
}
