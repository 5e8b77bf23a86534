import fc from "fast-check";
import { expect, test } from "vitest";
import { comparedSteps, maxWrites } from "../../../src/report/html/aligned-writes.ts";
import { plainSummary } from "../../../src/report/html/plain.ts";
import { pageRun } from "../../../src/report/html/run.ts";
import { forAll } from "../../support/property.js";
import { recorded } from "./runs.js";
import { crashBug, fault, finding, rollbackBug, searchEvents, write } from "./searches.js";

/** `a` is a write, `a!` one that was refused, and `*` the fault. */
const writeOf = (word) => (word === "*" ? fault(word) : write(word[0], word.endsWith("!") && { code: 500 }));
const runOf = (text, name = "step") => ({
  title: "",
  steps: [{ name, writes: text.split(" ").filter(Boolean).map(writeOf) }],
});
const rowsOf = (...runs) =>
  comparedSteps(...runs)[0].rows.map(
    ({ reference, faulty, mark }) => `${reference?.text ?? "_"}${faulty?.text ?? "_"}${mark ? ` ${mark}` : ""}`,
  );

test.each([
  ["a b c", "a b c", ["aa", "bb", "cc"]],
  ["a b c", "a * c", ["aa", "_* fault", "b_ missing", "cc"]],
  ["a b", "a * a b", ["aa", "_* fault", "_a extra", "bb"]],
  ["a b", "a b!", ["aa", "bb failed"]],
  ["a b", "a b! b", ["aa", "_b extra", "bb"]],
  ["a b c", "b c a", ["a_ moved", "bb", "cc", "_a moved"]],
  ["a", "", ["a_ missing"]],
])("%s beside %s", (reference, faulty, expected) => {
  expect(rowsOf(runOf(reference), runOf(faulty))).toEqual(expected);
});

test("nothing is missing from an update that stands beside a creation, or from a run without a reference", () => {
  expect(rowsOf(runOf("a b", "create"), runOf("b c", "update"))).toEqual(["a_", "bb", "_c"]);
  expect(rowsOf(undefined, runOf("a *"))).toEqual(["_a", "_* fault"]);
});

test("steps correspond from the last one backwards", () => {
  const names = comparedSteps(rollbackBug.reference, rollbackBug.faulty).map(({ reference, faulty }) => [
    reference,
    faulty,
  ]);
  expect(names).toEqual([
    [undefined, "create the sample"],
    [undefined, expect.any(String)],
    ["create the sample", "roll back"],
  ]);
});

test("each run keeps all its writes in order, and the marks add up to the difference", () => {
  const words = (...all) => fc.array(fc.constantFrom(...all), { maxLength: 12 });
  forAll(words("a", "b", "c", "a!"), words("a", "b", "c", "b!", "*"), (left, right) => {
    const [{ rows }] = comparedSteps(runOf(left.join(" ")), runOf(right.join(" ")));
    const side = (name) => rows.flatMap((row) => (row[name] ? row[name].text + (row[name].refusal ? "!" : "") : []));
    expect([side("reference"), side("faulty")]).toEqual([left, right]);
    for (const text of "abc") {
      const having = (mark) =>
        rows.filter((row) => row.mark === mark && (row.reference ?? row.faulty).text === text).length;
      const surplus = left.filter((word) => word[0] === text).length - right.filter((word) => word[0] === text).length;
      expect([having("missing"), having("extra")]).toEqual([Math.max(surplus, 0), Math.max(-surplus, 0)]);
    }
  });
});

test("a step with very many writes says how many it leaves out", () => {
  const [{ rows, leftOut }] = comparedSteps(runOf("a"), runOf("a ".repeat(maxWrites + 7)));
  expect([rows.length, leftOut]).toEqual([maxWrites, 7]);
});

test("without scripts, the page has each finding once, bugs first, and then the summary", async () => {
  const findings = [finding("known", "bug", { excused: "it is meant" }), crashBug];
  const run = recorded(searchEvents({ findings, untested: 1, summary: { left: 4, unconfirmed: 1 } }));
  expect(plainSummary(await pageRun(run), run.state)).toMatchInlineSnapshot(`
    "failed: 1 bug, 1 excused, 2 passed, 1 not tested, 4 left

    Bugs.

    BUG  PersistentVolumeClaim persistence-hello-server-0 has the wrong spec.resources.requests.storage after a crash  (persistentvolumeclaim-storage-3fa2c1)
      done: create the sample; set spec.persistence.storage to 15Gi; crash after delete StatefulSet hello-server
      PersistentVolumeClaim persistence-hello-server-0 spec.resources.requests.storage
        expected: "15Gi"
        actual:   "10Gi"
      the write that was lost: update PersistentVolumeClaim persistence-hello-server-0
      rerun: seatrial test --local findings --test persistentvolumeclaim-storage-3fa2c1
      writes, with the fault: set spec.persistence.storage to 15Gi
                 delete StatefulSet hello-server
        fault    killed after delete StatefulSet hello-server
        missing  update PersistentVolumeClaim persistence-hello-server-0  <- the write that matters
        extra    update Service hello ×3
                 create StatefulSet hello-server
        extra    update RabbitmqCluster hello status: 409
                 update RabbitmqCluster hello status

    Excused. The config excuses these. They do not fail the run.

    NOTE  title of known  (known)
      done: what led to known
      StatefulSet hello-server
        expected: it is never deleted
        actual:   it was deleted
      excused: it is meant

    Trials: 2 passed, 3 differed, 1 not tested, 4 left; seed 7
      1 not tested: a dry run refused the change
      4 trials did not finish. Run the search again to go on.
      Of those, 1 differed, which is not confirmed yet.
      The median trial that passed took 2.4 s.

    The rest of this report needs JavaScript. If the server forbids that, download the file and open it."
  `);
});
