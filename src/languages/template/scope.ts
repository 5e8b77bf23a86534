import { didYouMean } from "../../util/spelling.ts";
import { TemplateError } from "./errors.ts";
import type { GoValue } from "./go/values.ts";

export interface TemplateVariable {
  value: GoValue | undefined;
}

/** The variables of one template. A later declaration hides an earlier one until its block ends. */
export class TemplateScope {
  readonly #visible = new Map<string, TemplateVariable>();
  readonly #hidden: [string, TemplateVariable | undefined][] = [];

  constructor(root?: GoValue) {
    this.declare("$", root);
  }

  declare(name: string, value?: GoValue): TemplateVariable {
    const variable = { value };
    this.#hidden.push([name, this.#visible.get(name)]);
    this.#visible.set(name, variable);
    return variable;
  }

  find(name: string): TemplateVariable {
    const variable = this.#visible.get(name);
    if (variable) return variable;
    const others = [...this.#visible.keys()].filter((other) => other !== "$");
    throw new TemplateError(`the variable ${name} is not declared here${didYouMean(name, others)}`);
  }

  block<T>(work: () => T): T {
    const outer = this.#hidden.length;
    const result = work();
    for (const [name, earlier] of this.#hidden.splice(outer).reverse()) {
      if (earlier) this.#visible.set(name, earlier);
      else this.#visible.delete(name);
    }
    return result;
  }
}
