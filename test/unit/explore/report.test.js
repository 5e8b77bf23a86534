import { expect, test } from "vitest";
import { nothingJudged } from "../../../src/explore/report.ts";

test("where nothing could be judged, the first few trials say why", () => {
  const results = Array.from({ length: 50 }, (_, i) => ({ name: `trial ${i}`, detail: i > 0 ? "refused" : undefined }));
  const { notes } = nothingJudged(results, []);
  expect(notes.slice(0, 2)).toEqual(["trial 1: refused", "trial 2: refused"]);
  expect(notes.length).toBeLessThan(10);
});
