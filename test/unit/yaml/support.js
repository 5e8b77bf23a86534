import { expect } from "vitest";
import { parseYaml } from "../../../src/languages/yaml/read.ts";
import { UserError } from "../../../src/util/errors.ts";

export function valuesOf(text, options) {
  return parseYaml(text, "case.yaml", options).map((document) => document.value);
}

/** The `UserError` that the action must throw, as its message, file and line. */
export function refusal(action) {
  try {
    action();
  } catch (error) {
    expect(error).toBeInstanceOf(UserError);
    return { message: error.message, ...error.source };
  }
  throw new Error("the input was accepted");
}

export function repeat(count, line) {
  return Array.from({ length: count }, (_, i) => line(i)).join("");
}
