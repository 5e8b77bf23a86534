// One expression evaluated once, with enough kept to explain it later.
import { formatPath } from "../../data/json.ts";
import type { Problem } from "../../data/problem.ts";
import { EvaluationError } from "../../languages/jmespath/errors.ts";
import type { ExpressionRead } from "../../languages/jmespath/program.ts";
import type { JpSession } from "../../languages/jmespath/run.ts";
import type { JpValue } from "../../languages/jmespath/values.ts";
import type { Bindings, Bound } from "./bindings.ts";
import { type Expression, quoteExpression } from "./expression.ts";
import { holdsSecret, partOf, showBound } from "./secrets.ts";

const maxReadsShown = 10;

export class Evaluation implements Bound {
  readonly value: JpValue = null;
  readonly error?: EvaluationError;
  readonly #hints: string[];
  readonly #fetchedSecret: boolean;
  #isSecret: boolean | undefined;

  constructor(
    readonly expression: Expression,
    readonly current: Bound,
    readonly bindings: Bindings,
    run: JpSession,
  ) {
    const { secretsFetched } = run;
    run.hints = [];
    try {
      this.value = expression.program.evaluate(current.value, bindings, run);
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
      this.error = error;
    }
    this.#hints = run.hints;
    this.#fetchedSecret = run.secretsFetched > secretsFetched;
  }

  /** A value that is computed from a secret is secret too, unless it is a boolean or null. */
  get isSecret(): boolean {
    if (typeof this.value === "boolean" || this.value === null) return false;
    const { reads, readsAnyVariable } = this.expression.program;
    const others = readsAnyVariable ? this.bindings.names().map((variable) => ({ variable, path: [] })) : [];
    this.#isSecret ??= this.#fetchedSecret || [...reads, ...others].some((read) => holdsSecret(this.#follow(read)));
    return this.#isSecret;
  }

  /** `happened` follows the expression's text in the message. */
  problem(happened: string): Problem {
    const { text, program, source } = this.expression;
    const reads = program.reads
      .filter(({ variable }) => variable !== "client" && variable !== "config")
      // The dialect has no bare null. It reads a field of that name, which gives the same.
      .filter((read) => this.#spell(read) !== "null")
      .slice(0, maxReadsShown)
      .map((read) => `${this.#spell(read)} is ${showBound(this.#follow(read))}`);
    return { message: `${quoteExpression(text)} ${happened}`, source: source(), notes: [...reads, ...this.#hints] };
  }

  #follow({ variable, path }: ExpressionRead): Bound | undefined {
    return path.reduce(partOf, variable === undefined ? this.current : this.bindings.get(variable));
  }

  #spell({ variable, path }: ExpressionRead): string {
    const root = variable === undefined ? (this.expression.language === "cel" ? "object" : "") : `$${variable}`;
    const fields = formatPath(path);
    return root + (root && /^\w/.test(fields) ? "." : "") + fields || "@";
  }
}
