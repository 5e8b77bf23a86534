import { expect, test } from "vitest";
import { renderTemplate } from "../../../src/languages/template/render.ts";
import { UserError } from "../../../src/util/errors.ts";

export const file = "case/00-install.gotmpl.yaml";

const sampleVars = {
  s: "hello",
  e: "",
  n: 3,
  big: 12345678,
  nul: null,
  l: [1, "a", null, [2], { k: "v" }],
  m: { b: 2, a: "x", n: null, d: { x: 1 } },
  "a-b": 1,
};

export function render(source, Vars = sampleVars) {
  return renderTemplate(source, file, { Namespace: "ns-1", Vars });
}

export function failure(source, Vars) {
  try {
    render(source, Vars);
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
  throw new Error("the template rendered");
}

/** Rows of a template and its output. */
export function renders(rows) {
  test.each(rows)("renders %j", (source, output) => expect(render(source).text).toBe(output));
}

/** Rows of a template and a part of its error message. */
export function fails(rows) {
  test.each(rows)("fails on %j", (source, message) => expect(failure(source).message).toContain(message));
}
