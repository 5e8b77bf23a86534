import { expect, test } from "vitest";
import { waitFor } from "../../../src/engine/wait/waiter.ts";

const source = { file: "check.rego", line: 1 };

/** The time that each round of a check is given, in a wait that has next to none. */
async function limitsOf(check, result, timeoutMs = 0) {
  const limits = [];
  const poll = async (_checks, limitMs) => {
    limits.push(limitMs);
    return result;
  };
  await waitFor([check], { namespace: "default", timeoutMs, signal: new AbortController().signal, poll });
  return limits;
}

test("a probe of what was read gets time to answer on a busy machine", async () => {
  expect(await limitsOf({ type: "async", source, isVolatile: false }, { problems: [] })).toEqual([5000]);
});

test("what could come true meanwhile gets no such time", async () => {
  expect(await limitsOf({ type: "async", source, isVolatile: true }, { problems: [] })).toEqual([1000]);
  expect(await limitsOf({ type: "command", command: { source } }, { problems: [] })).toEqual([1000]);
});

test("a probe that ran away gets it only once", async () => {
  const cutShort = { problems: [{ message: "still running" }], timedOut: true };
  expect(await limitsOf({ type: "async", source, isVolatile: false }, cutShort, 300)).toEqual([5000, 1000]);
});
