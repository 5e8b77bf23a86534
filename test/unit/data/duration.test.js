import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDuration } from "../../../src/util/duration.ts";
import { forAll } from "../../support/property.js";

test.for([
  ["250ms", 250],
  ["1m30s", 90_000],
  ["1.5h", 5_400_000],
  [".5s", 500],
  ["2", 2000],
  ["1.1", 1100],
  ["0", 0],
  ["1000µs", 1],
])("%s is %d ms", ([text, ms]) => {
  expect(parseDuration(text)).toBe(ms);
});

test.for(["", "s", ".", "1.2.3", "-1s", "+1s", "1 s", "1d", "1m30", "1S"])("%j is no duration", (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

test("parts add up", () => {
  const part = fc.nat(999);
  forAll(
    part,
    part,
    part,
    part,
    (h, m, s, ms) => parseDuration(`${h}h${m}m${s}s${ms}ms`) === ((h * 60 + m) * 60 + s) * 1000 + ms,
  );
});
