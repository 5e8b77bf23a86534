// A check that takes time to answer, in a wait whose timeout has passed. The clock is simulated.
import { expect, test } from "vitest";
import { waitFor } from "../../../src/engine/wait/waiter.ts";

const source = { file: "check.rego", line: 1 };

/** The problems of a check that holds, but needs this long to say so. */
function problemsOf(check, neededMs) {
  const poll = async (_checks, limitMs) =>
    limitMs >= neededMs ? { problems: [] } : { problems: [{ message: "cut short" }], timedOut: true };
  return waitFor([check], { namespace: "default", timeoutMs: 0, signal: new AbortController().signal, poll });
}

test.for([
  ["a slow check of what was read passes", { type: "async", source, isVolatile: false }, 3000, 0],
  ["one that runs away fails", { type: "async", source, isVolatile: false }, 60_000, 1],
  ["a slow check that could come true meanwhile fails", { type: "async", source, isVolatile: true }, 3000, 1],
  ["a slow command fails", { type: "command", command: { source } }, 3000, 1],
  ["a quick command passes", { type: "command", command: { source } }, 200, 0],
])("%s", async ([, check, neededMs, count]) => {
  expect(await problemsOf(check, neededMs)).toHaveLength(count);
});
