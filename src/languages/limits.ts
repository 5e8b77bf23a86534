// Limits that CEL and JMESPath share. The first two are cel-go's.

import { ExpressionSyntaxError } from "./errors.ts";

export const maxExpressionLength = 100_000;
/** Levels of brackets, and of operators, calls and fields applied to one another. */
export const maxExpressionDepth = 250;
export const maxValueDepth = 1000;

export const tooDeepAt = (at: number) =>
  new ExpressionSyntaxError(`nested too deeply; the limit is ${maxExpressionDepth} levels`, at);
export const tooLongError = () =>
  new ExpressionSyntaxError(`longer than ${maxExpressionLength.toLocaleString("en-US")} characters`, 0);
