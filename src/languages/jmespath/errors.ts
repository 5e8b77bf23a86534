/** Why an expression has no value. The message quotes no data, so it needs no masking. */
export class EvaluationError extends Error {}

export class UndefinedVariable extends EvaluationError {}

/** A limit of ours, or a cluster that would not answer. The dialect turns some errors into null, but never these. */
export class FatalError extends EvaluationError {}
