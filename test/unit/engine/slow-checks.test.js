// A check that takes time to answer, in a wait whose timeout has passed. The clock is simulated.
import { expect, test } from "vitest";
import { isSettled } from "../../../src/checks/settled.ts";
import { waitFor } from "../../../src/engine/wait/waiter.ts";
import { Client } from "../../../src/kube/client.ts";
import { MemoryServer } from "./support.js";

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

test.for([
  ["settled", isSettled(1, source), ["it is gone"]],
  ["a command", { type: "command", command: { source } }, []],
])("an object that goes between its read and %s", async ([, check, messages]) => {
  const server = new MemoryServer();
  server.put({ kind: "ConfigMap", metadata: { name: "a" } });
  const exists = {
    ...{ type: "objects", source, queries: [{ apiVersion: "v1", kind: "ConfigMap", name: "a" }] },
    judge: ([{ objects }]) => (objects.length > 0 ? "holds" : "pending"),
    explain: () => [{ message: "it is gone" }],
  };
  const poll = async () => {
    server.objects.clear();
    return { problems: [] };
  };
  const options = { client: new Client(server), namespace: "default", timeoutMs: 0, poll };
  const problems = await waitFor([exists, check], { ...options, signal: new AbortController().signal });
  expect(problems.map(({ message }) => message)).toEqual(messages);
});
