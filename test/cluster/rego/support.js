import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { findBinaries } from "../../../src/process/binaries/find.ts";
import { expectText, partOf } from "../../support/cases.js";
import { Project } from "../../support/cli.js";

// Installed before any test's clock starts.
export const { opa } = await findBinaries(["opa"]);

export const onBare = { cluster: "bare" };

/** A run that is about neither monitors nor history. */
export const run = (...args) => ["run", "--monitors=off", "--no-history", ...args];

export const rego = (...lines) => `${lines.join("\n")}\n`;

/** Shows that a document got this far. */
export const reached = rego('error_reached = "went on"');

const verdict =
  (word) =>
  (fragments, ...says) => ({ word, fragments, says });
export const [passes, fails, skips] = ["PASS", "FAIL", "SKIP"].map(verdict);

/** Many documents in one run. Each is the file `t/dN` and becomes a test of its verdict and of what was printed. */
export function describeDocuments(title, documents, { files = {}, args = [], after = {} } = {}) {
  const entries = Object.entries(documents).map(([what, one], i) => ({ what, name: `d${i}`, ...one }));
  const state = {};
  describe(title, () => {
    beforeAll(async () => {
      state.project = new Project().write(files);
      for (const { name, fragments } of entries) state.project.write({ [`t/${name}`]: fragments });
      const paths = entries.map(({ name }) => `t/${name}`);
      state.result = await state.project.run(run(...paths, "--format=summary", "--parallel=6", ...args), onBare);
    });
    afterAll(() => state.project.remove());

    for (const { what, name, word, says } of entries) {
      test(what, () => {
        const part = partOf(state.result.stdout, name);
        expect(part.verdict, part.text || state.result.output).toBe(word);
        const isWarned = says.some((said) => String(said).includes("warning"));
        expectText(part.text, [...says, { not: "internal error" }, ...(isWarned ? [] : [{ not: "warning:" }])]);
      });
    }
    for (const [what, check] of Object.entries(after)) test(what, () => check(state));

    test("the exit code agrees with the documents", () => {
      expect(state.result.code).toBe(entries.some(({ word }) => word === "FAIL") ? 1 : 0);
    });
  });
}
