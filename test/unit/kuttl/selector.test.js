import { expect, test } from "vitest";
import { selectsRun } from "../../../src/formats/kuttl/selector.ts";

const selects = (testRunSelector) =>
  selectsRun({ fields: { testRunSelector }, at: () => ({ file: "0-a.yaml" }) }, new Map([["os", "linux"]]));
const where = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });

test.for([
  [{}, true],
  [{ matchLabels: { os: "linux" } }, true],
  [{ matchLabels: { os: "linux", "example.com/size": "s" } }, false],
  [{ matchLabels: { size: "" } }, false],
  [where("os", "In", "mac", "linux"), true],
  [where("os", "In", "mac"), false],
  [where("size", "In", "s"), false],
  [where("os", "NotIn", "linux"), false],
  [where("os", "NotIn", "mac"), true],
  [where("size", "NotIn", "s"), true],
  [where("os", "Exists"), true],
  [where("size", "Exists"), false],
  [where("os", "DoesNotExist"), false],
  [where("size", "DoesNotExist"), true],
  [{ matchLabels: { os: "mac" }, ...where("os", "Exists") }, false],
])("%j selects a run on linux: %j", ([selector, result]) => {
  expect(selects(selector)).toBe(result);
});

test.for([
  [where("os", "In"), "needs values"],
  [where("os", "Exists", "linux"), "takes no values"],
  [where("os", "In", "linux, mac"), "linux, mac"],
  [where("", "Exists"), "cannot be a label"],
  [{ matchLabels: { "a b": "c" } }, "a b"],
])("%j is refused, since it would skip its file in every run", ([selector, message]) => {
  expect(() => selects(selector)).toThrow(message);
});

test("a TestFile without a selector is refused", () => {
  expect(() => selects(undefined)).toThrow("no run would use its file");
});
