import fc from "fast-check";

/** Checks a property on the same inputs in every run. */
export const forAll = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 400 });

const awkward = [
  ..."ab-=,#$*'\"\\`<>&; \t\n\r",
  "\0",
  "\x1b[31m",
  "\x1b]0;",
  "\x07",
  "\x9b",
  "]]>",
  "é",
  "😀",
  "\ud800",
  "\u202e",
];

/** Text that is dense with what shells, terminals and XML take for syntax. */
export const awkwardText = fc.string({ unit: fc.constantFrom(...awkward) });

const key = fc.constantFrom("a", "b", "0", "length", "constructor", "__proto__");

/** JSON values from so few parts that two of them are often alike. */
export const { json: smallJson } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, true, false, 0, 1, 1.5, "", "1", 2n ** 53n, 2n ** 53n + 1n),
    fc.array(tie("json"), { maxLength: 3 }),
    fc.array(fc.tuple(key, tie("json")), { maxLength: 3 }).map(Object.fromEntries),
  ),
}));
