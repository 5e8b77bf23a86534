import { requireLabel } from "../../data/objects.ts";
import { selects } from "../../data/selector.ts";
import { UserError } from "../../util/errors.ts";
import type { Decoded } from "./fields.ts";
import type { FileFields } from "./schema.ts";

/** Whether a file with this TestFile belongs to a run with these labels. */
export function selectsRun({ fields, at }: Decoded<FileFields>, labels: Map<string, string>): boolean {
  if (!fields.testRunSelector) {
    throw new UserError(
      "this TestFile has no testRunSelector, so no run would use its file; add one, or remove the TestFile",
      at(),
    );
  }
  const { matchLabels = {}, matchExpressions = [] } = fields.testRunSelector;
  for (const [key, value] of Object.entries(matchLabels))
    requireLabel(key, value, at("testRunSelector", "matchLabels", key));
  for (const [i, { key, operator, values = [] }] of matchExpressions.entries()) {
    for (const value of ["", ...values]) requireLabel(key, value, at("testRunSelector", "matchExpressions", i));
    const takesValues = operator === "In" || operator === "NotIn";
    if (takesValues !== values.length > 0) {
      const fault = takesValues ? "needs values" : "takes no values";
      throw new UserError(`the operator ${operator} ${fault}`, at("testRunSelector", "matchExpressions", i));
    }
  }
  return selects(fields.testRunSelector, Object.fromEntries(labels));
}
