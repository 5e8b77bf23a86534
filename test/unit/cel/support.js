import { compileCel } from "../../../src/languages/cel/compile.ts";

export const source = { file: "01-assert.yaml", line: 7 };

/** `true`, or the reason why the expression does not hold. */
export function outcome(expression, bindings = {}) {
  const verdict = compileCel(expression, Object.keys(bindings), source).evaluate(bindings);
  return verdict.holds || verdict.reason;
}
