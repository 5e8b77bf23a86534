// cel-go's standard library, as the interpreter runs it.
import { collectionFunctions } from "./functions/collections.ts";
import { comparisonFunctions } from "./functions/comparisons.ts";
import { numberFunctions } from "./functions/numbers.ts";
import { textFunctions } from "./functions/text.ts";
import { timeFunctions } from "./functions/time.ts";
import { operatorSymbol } from "./tree.ts";

/** Each of these replaces the library's function of the same signature, if it has one. */
export const standardLibrary = [
  ...collectionFunctions,
  ...comparisonFunctions,
  ...numberFunctions,
  ...textFunctions,
  ...timeFunctions,
];

/** The library names operators and types as its own source does. */
export function reword(message: string): string {
  const [, name, applied] = /^found no matching overload for '?([^' ]+)'? applied to '(.*)'$/.exec(message) ?? [];
  if (!name || !applied) return message.replace(/(?<=^u?int overflow) during .*/, "");
  const types = applied.replace(/\(dyn(, dyn)?\)/g, "").match(/\w+(?=[,)]|\.\()/g) ?? [];
  const symbol = operatorSymbol(name);
  const spelt = types.map((type) => type.replace("_type", "").toLowerCase());
  return `${symbol ? `"${symbol}"` : `${name}()`} does not apply to ${spelt.join(" and ")}`;
}
