import { expect, test } from "vitest";
import { backlogOf } from "../../../src/diagnose/backlog.ts";

const ownership = {
  isHere: ({ namespace }) => namespace === "own" || namespace === undefined,
  isOthers: ({ namespace }) => ["a", "b"].includes(namespace),
};
const span = (namespace, from, to, name = `at-${from}`) => ({ verb: "get", resource: "x", namespace, name, from, to });
const poll = (namespace) => Array.from({ length: 20 }, (_, i) => span(namespace, 1000 + i * 100, 1010 + i * 100, "p"));

test.for([
  ["nothing was sent", [], undefined],
  ["the other case was served before", [span("a", 800, 900)], undefined],
  ["the controller was idle first", [span("a", 1300, 5000)], undefined],
  ["it works for no case", [span("system", 900, 5000), span(undefined, 900, 5000)], undefined],
  ["another worker served this case meanwhile", [span("a", 500), span("own", 900, 950)], undefined],
  ["a request hangs", [span("own", 400, 450), span("a", 500)], "lasts"],
  ["it serves two cases", [span("a", 900, 1500), span("a", 1600, 2000), span("b", 2100, 3000)], 3000],
  [
    "it reads something shared in between",
    [span("a", 900, 1500), span("system", 1600, 2000), span("a", 2100, 3000)],
    3000,
  ],
  ["it pauses", [span("a", 900, 1500), span("b", 1750, 3000)], 1500],
  ["it turns to this case", [span("a", 900), span("own", 1200, 1300)], 1200],
  ["it comes back to a case", [span("a", 900, 1100), span("b", 1100, 1400), span("a", 1450, 5000)], 1400],
  ["it polls for another case", poll("a"), 1410],
  ["only a poll fills the pause", [span("a", 900, 1050), ...poll("system"), span("b", 3000, 4000)], 1050],
])("the end of the backlog if %s", ([, spans, expected]) => {
  const backlog = backlogOf(spans, 1000, ownership);
  expect(backlog && (backlog.to ?? "lasts")).toBe(expected);
});
