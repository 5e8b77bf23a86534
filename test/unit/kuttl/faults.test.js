import fc from "fast-check";
import { expect, test } from "vitest";
import { toFaults } from "../../../src/formats/kuttl/faults.ts";
import { decode } from "../../../src/formats/kuttl/fields.ts";
import { testStep } from "../../../src/formats/kuttl/schema.ts";
import { UserError } from "../../../src/util/errors.ts";
import { forAll, smallJson } from "../../support/property.js";

const numbers = [0, 5, 10];
const kinds = fc.array(fc.constantFrom("Pod", "Widget"), { minLength: 1, maxLength: 2 });
const at = fc.record({ verb: fc.constant("patch"), occurrence: fc.integer({ min: 1, max: 3 }) }, { requiredKeys: [] });
const step = fc.constantFrom(...numbers);
const valid = fc.oneof(
  fc.record({ do: fc.constantFrom("crash", "fail", "lose-reply"), at }),
  fc.record({ do: fc.constant("lag"), kinds, for: fc.constant("3s") }),
  fc.record({ do: fc.constant("hide"), kinds }),
  fc.record({ do: fc.constant("rewind"), kinds, before: step }, { requiredKeys: ["do", "before"] }),
  fc.record({ do: fc.constant("rewind"), after: step, for: fc.constant(3) }),
);

function parse(fault) {
  const value = { apiVersion: "seatrial/v1", kind: "TestStep", faults: [fault] };
  const manifest = { value, sourceOf: (path) => ({ file: "f", line: path.length }) };
  return toFaults(decode(manifest, testStep, expect.fail), { numbers, controllers: ["op"] })[0];
}

function expectNothingLost({ for: held, before, after, ...same }, fault) {
  for (const key of ["do", "kinds", "controller"]) expect(fault[key]).toEqual(same[key] ?? undefined);
  expect(fault.at === undefined).toBe((same.at ?? undefined) === undefined);
  if (held) expect(fault.forMs).toBe(Number.parseFloat(held) * 1000);
  if (typeof before === "number") expect(fault.to).toEqual({ step: numbers.indexOf(before), moment: "before" });
  if (typeof after === "number") expect(fault.to).toEqual({ step: numbers.indexOf(after), moment: "after" });
}

test("a well-formed fault keeps all that it says", () =>
  forAll(valid, (written) => {
    expectNothingLost(written, parse(written));
    expect(parse(written).at).toEqual(written.at);
  }));

test("with any field changed, it still does, or is refused with its place", () => {
  const field = fc.constantFrom("do", "controller", "at", "kinds", "for", "before", "after", "other");
  forAll(valid, field, fc.oneof(smallJson, kinds, at, step), (base, key, value) => {
    const written = { ...base, [key]: value };
    let fault;
    try {
      fault = parse(written);
    } catch (error) {
      expect(error).toBeInstanceOf(UserError);
      expect(error.source.line).toBeGreaterThan(1);
      return;
    }
    expectNothingLost(written, fault);
  });
});
