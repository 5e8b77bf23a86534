// Limits that CEL and JMESPath share. The first two are cel-go's.

export const maxExpressionLength = 100_000;
/** Levels of brackets, and of operators, calls and fields applied to one another. */
export const maxExpressionDepth = 250;
export const maxValueDepth = 1000;
