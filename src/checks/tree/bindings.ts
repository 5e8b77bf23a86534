// The `$variables` of a test. A value keeps the types that Chainsaw would give it, so it is not plain JSON.
import type { Json } from "../../data/json.ts";
import { withFloats, withIntegers } from "../../languages/jmespath/json.ts";
import type { VariableScope } from "../../languages/jmespath/program.ts";
import type { JpValue } from "../../languages/jmespath/values.ts";

/** A value for a variable: from `fromFile`, `fromCluster`, a template's `evaluate`, or built-in.ts. */
export interface Bound {
  readonly value: JpValue;
  /** Whether it was computed from a Secret's data, so that no failure may show it. */
  readonly isSecret: boolean;
}

/** For `$values`, and for text and null. Each `number` is a float; give an integer from `--set` as a bigint. */
export const fromFile = (json: Json): Bound => ({ value: withFloats(json), isSecret: false });

/** Whole numbers are integers. */
export const fromCluster = (json: Json): Bound => ({ value: withIntegers(json), isSecret: false });

/** Immutable. Names have no `$`. */
export class Bindings implements VariableScope {
  static readonly empty = new Bindings();

  private constructor(private readonly newest?: { name: string; bound: Bound; older: Bindings }) {}

  /** Text and null, such as `$stdout` and `$error`, can be given as they are. */
  with(name: string, value: Bound | string | null): Bindings {
    const bound = typeof value === "string" || value === null ? fromFile(value) : value;
    return new Bindings({ name, bound, older: this });
  }

  get(name: string): Bound | undefined {
    let link = this.newest;
    while (link && link.name !== name) link = link.older.newest;
    return link?.bound;
  }

  lookUp(name: string): JpValue | undefined {
    return this.get(name)?.value;
  }

  names(): string[] {
    const names = new Set<string>();
    for (let link = this.newest; link; link = link.older.newest) names.add(link.name);
    return [...names];
  }
}
