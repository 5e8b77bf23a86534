/** Why an expression has no value. The message quotes no data, so it needs no masking. */
export class EvaluationError extends Error {}

export class UndefinedVariable extends EvaluationError {}

/** A limit of ours, or a cluster that would not answer. The dialect turns some errors into null, but never these. */
export class Refused extends EvaluationError {}

/** Why an expression does not compile. `at` is an offset in its text. */
export class Malformed extends Error {
  constructor(
    message: string,
    readonly at: number,
  ) {
    super(message);
  }
}
