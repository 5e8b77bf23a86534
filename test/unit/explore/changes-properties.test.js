import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { differencesBetween } from "../../../src/data/differences.ts";
import { generateChanges, statesOf } from "../../../src/explore/changes/generate.ts";

const names = "replicas port image storage enabled tlsEnabled tls labels name mode timeout note".split(" ");

// Each is a schema, a value that satisfies it, and a check that owes nothing to the generator's own.
const leaf = fc.oneof(
  fc.boolean().map((value) => ({ schema: { type: "boolean" }, value, check: z.boolean() })),
  fc.tuple(fc.integer({ min: -3, max: 70_000 }), fc.nat(4), fc.nat(4)).map(([value, below, above]) => ({
    schema: { type: "integer", minimum: value - below, maximum: value + above },
    value,
    check: z
      .int()
      .min(value - below)
      .max(value + above),
  })),
  fc.tuple(fc.constantFrom("x", "1Gi", "30s", "a:1.2"), fc.nat(12)).map(([value, more]) => ({
    schema: { type: "string", minLength: value.length, maxLength: value.length + more },
    value,
    check: z
      .string()
      .min(value.length)
      .max(value.length + more),
  })),
  fc.constantFrom(["^[a-z]+$", "x"], ["^\\d+[smh]$", "1s"], ["^/", "/x"]).map(([pattern, value]) => ({
    schema: { type: "string", pattern },
    value,
    check: z.string().regex(new RegExp(pattern)),
  })),
  fc.subarray([..."abcde"], { minLength: 1 }).map((values) => ({
    schema: { type: "string", enum: values },
    value: values[0],
    check: z.enum(values),
  })),
);

const { fields } = fc.letrec((tie) => ({
  any: fc.oneof({ maxDepth: 3 }, leaf, leaf, tie("fields"), tie("list"), tie("map")),
  list: fc.tuple(tie("any"), fc.nat(1), fc.nat(2)).map(([item, min, more]) => ({
    schema: { type: "array", items: item.schema, minItems: min, maxItems: 1 + more },
    value: [item.value],
    check: z
      .array(item.check)
      .min(min)
      .max(1 + more),
  })),
  map: tie("any").map((entry) => ({
    schema: { type: "object", additionalProperties: entry.schema },
    value: { key: entry.value },
    check: z.record(z.string(), entry.check),
  })),
  fields: fc
    .dictionary(
      fc.constantFrom(...names),
      fc.tuple(tie("any"), fc.constantFrom("required", "set", "absent", "default")),
      { minKeys: 1, maxKeys: 4 },
    )
    .map((all) => {
      const each = (pick) =>
        Object.fromEntries(Object.entries(all).flatMap(([name, one]) => pick(...one).map((made) => [name, made])));
      const properties = each(({ schema, value }, use) => [use === "default" ? { ...schema, default: value } : schema]);
      return {
        schema: {
          type: "object",
          properties,
          required: Object.keys(all).filter((name) => all[name][1] === "required"),
        },
        value: each(({ value }, use) => (use === "required" || use === "set" ? [value] : [])),
        check: z.strictObject(each(({ check }, use) => [use === "required" ? check : check.optional()])),
      };
    }),
}));

test("both states satisfy the schema and differ in that property only, and a seed gives one plan", () => {
  let seen = 0;
  const property = fc.property(fields, fc.string(), ({ schema, value, check }, seed) => {
    const sample = { metadata: { name: "w" }, spec: value };
    const sources = { schema: { type: "object", properties: { spec: schema } }, sample, examples: [], seed };
    const untouched = structuredClone(sources);
    const changes = generateChanges(sources);
    expect(generateChanges(untouched)).toEqual(changes);
    const priorities = changes.map(({ priority }) => priority);
    expect(priorities).toEqual(priorities.filter((one) => one > 0 && one <= 1).sort((a, b) => b - a));
    for (const change of changes) {
      const { from, to } = statesOf(sample, change);
      for (const { spec } of [from, to]) check.parse(spec);
      const paths = differencesBetween(from, to).map(([path]) => path);
      expect(paths).not.toEqual([]);
      for (const path of paths) expect(path.slice(0, change.path.length)).toEqual(change.path);
      if (change.context.length === 0 && change.from === undefined) expect(from).toEqual(sample);
      seen++;
    }
    expect(sources).toEqual(untouched);
  });
  fc.assert(property, { seed: 1, numRuns: 80 });
  expect(seen).toBeGreaterThan(500);
});
