import { quote } from "../../go/text.ts";
import { TemplateError } from "../errors.ts";
import { isTrue } from "../go/values.ts";
import { constantTime, fn, variadic } from "./signature.ts";

export const defaults = constantTime({
  default: variadic(["any"], "any", (fallback, [given = null]) => (isTrue(given) ? given : fallback)),
  empty: fn(["any"], (value) => !isTrue(value)),
  coalesce: variadic([], "any", (values) => values.find(isTrue) ?? null),
  all: variadic([], "any", (values) => values.every(isTrue)),
  any: variadic([], "any", (values) => values.some(isTrue)),
  ternary: fn(["any", "any", "bool"], (ifTrue, ifFalse, condition) => (condition ? ifTrue : ifFalse)),
  fail: fn(["string"], (message) => {
    throw new TemplateError(quote(message));
  }),
});
