import fc from "fast-check";
import { expect, test } from "vitest";
import { UserError } from "../../../src/util/errors.ts";
import { render } from "./support.js";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 20240229, numRuns: 300 });
const text = fc.string({ unit: "binary" });
const int64 = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
const float = fc.double({ noNaN: true, noDefaultInfinity: true });

test("text without an action is kept, line for line", () => {
  check(fc.array(text, { minLength: 1 }), (lines) => {
    const source = lines.join("\n");
    fc.pre(!source.includes("{{"));
    const { text, sourceLine } = render(source);
    expect(text).toBe(source);
    expect(sourceLine(lines.length)).toBe(lines.length);
  });
});

test("a quoted string reads back as a literal", () => {
  check(text, fc.constantFrom("quote", 'printf "%+q"'), (value, quoter) => {
    expect(render(`{{ ${render(`{{ ${quoter} .Vars.value }}`, { value }).text} }}`).text).toBe(value);
  });
});

test("encodings undo each other, and len counts bytes", () => {
  check(text, (value) => {
    const source =
      '{{ .Vars.value | b64enc | b64dec | b32enc | b32dec | splitList "" | join "" }}{{ len .Vars.value }}';
    expect(render(source, { value }).text).toBe(value + Buffer.byteLength(value));
  });
});

test("JSON survives being written, read and written", () => {
  check(fc.jsonValue({ stringUnit: "binary" }), (json) => {
    const value = JSON.parse(JSON.stringify(json));
    expect(JSON.parse(render("{{ toPrettyJson .Vars.value | mustFromJson | toJson }}", { value }).text)).toEqual(value);
  });
});

test("a printed float reads back as itself", () => {
  check(float, fc.constantFrom("%v", "%.16e", "%.17g", "%.340f"), (value, format) => {
    expect(Number(render(`{{ printf "${format}" .Vars.value }}`, { value }).text)).toBe(value);
  });
});

test("integer arithmetic is exact and wraps at 64 bits", () => {
  check(int64, int64, (a, b) => {
    const expected = [a + b, a - b, a * b].map((result) => BigInt.asIntN(64, result)).join(" ");
    expect(render(`{{ add ${a} ${b} }} {{ sub ${a} ${b} }} {{ mul ${a} ${b} }}`).text).toBe(expected);
  });
});

test("a time in any zone reads back from RFC 3339, and shows the hour that Intl shows", () => {
  const zone = fc.constantFrom("America/New_York", "Europe/Berlin", "Australia/Sydney", "Asia/Kolkata");
  check(fc.integer({ min: 0, max: 4_000_000_000 }), zone, (seconds, timeZone) => {
    const source = `{{ $layout := "2006-01-02T15:04:05Z07:00" }}{{ $text := dateInZone $layout ${seconds} "${timeZone}" -}}
      {{ substr 11 19 $text }} {{ mustToDate $layout $text | unixEpoch }}`;
    const clock = new Date(seconds * 1000).toLocaleTimeString("en-GB", { timeZone });
    expect(render(source).text).toBe(`${clock} ${seconds}`);
  });
});

test("any run of tokens renders, or fails at a line of the file", () => {
  const token = fc.constantFrom(
    ...'}}{{ -}}{{- ( ) | , := = . .Vars .l $ $x 1 -2.5 "a" \' ` nil if else end range with define template break list index printf /* */'.split(
      " ",
    ),
    "\n",
  );
  const outcomes = new Set();
  check(fc.array(token, { maxLength: 6 }), (tokens) => {
    const source = `{{ ${tokens.join(" ")} }}`;
    try {
      render(source);
      outcomes.add("rendered");
    } catch (error) {
      expect(error).toBeInstanceOf(UserError);
      expect(error.source.line).toBeLessThanOrEqual(source.split("\n").length);
      outcomes.add("failed");
    }
  });
  expect(outcomes.size).toBe(2);
});
