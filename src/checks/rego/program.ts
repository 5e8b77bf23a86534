// Modules compiled in a running opa, with the store that they read.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Source, UserError, type Warn } from "../../data/errors.ts";
import { getKey, getList, getPath, getString, type Json } from "../../data/json.ts";
import { Failure } from "../../data/problem.ts";
import { privateDirectory } from "../../process/guardian.ts";
import { advise } from "./advice.ts";
import { builtins } from "./builtins.ts";
import { Bundle, type CompileError } from "./bundle.ts";
import type { Module } from "./module.ts";
import { Opa, OpaEnded } from "./opa.ts";
import {
  objectReads,
  type Reference,
  type Rule,
  referencesFrom,
  rulesIn,
  stringsIn,
  volatileFunctions,
} from "./outline.ts";
import { isTestName, severityOf } from "./results.ts";
import { Store } from "./store.ts";

export interface Sources {
  /** The path of the opa program. */
  opa: string;
  /** May be imported, and are never run as tests. */
  policies?: readonly Module[];
  checks: readonly Module[];
}

/** What a module tests, and what its verdict depends on. */
export interface Tests {
  module: Module;
  /** Skip rules first, then as written. */
  rules: Rule[];
  isVolatile: boolean;
  /** The keys under `data.resources` at which it may read objects, and those of them that it names itself. */
  reads: Reference[];
  ownReads: Reference[];
  strings: Set<string>;
}

export type Evaluation = { trace: string[] } & (
  | { value: Json | undefined }
  | { error: { message: string; source?: Source; isBuiltin: boolean } }
);

export class Program {
  readonly store: Store;
  readonly #opa: Opa;
  readonly #bundle: Bundle;
  readonly #trees = new Map<Module | undefined, { tree: Json | undefined; rules: Rule[] }>();
  readonly #tests = new Map<Module, Tests>();
  readonly stop: () => Promise<void>;

  private constructor(opa: Opa, bundle: Bundle, stop: () => Promise<void>) {
    this.#opa = opa;
    this.#bundle = bundle;
    this.store = new Store(opa);
    this.stop = stop;
  }

  /** Rejects with a Failure that has each compile error at its place in the user's files. */
  static async start(
    { opa: path, policies = [], checks }: Sources,
    warn: Warn,
    signal?: AbortSignal,
  ): Promise<Program> {
    const directory = privateDirectory("opa");
    const bundle = new Bundle(join(directory, "bundle"), [...builtins, ...policies, ...checks]);
    let opa: Opa | undefined;
    const stop = async () => {
      await opa?.stop();
      rmSync(directory, { recursive: true, force: true });
    };
    try {
      opa = await startInEitherSyntax(path, directory, bundle, signal);
      const program = new Program(opa, bundle, stop);
      await program.#readTrees(signal);
      for (const module of checks) advise(module, program.#treeOf(module).rules, program.#allRules(), warn);
      return program;
    } catch (error) {
      await stop();
      throw error;
    }
  }

  /** Only compiles and warns. */
  static async vet(sources: Sources, warn: Warn, signal?: AbortSignal): Promise<void> {
    await (await Program.start(sources, warn, signal)).stop();
  }

  testsOf(module: Module): Tests {
    const tests = this.#tests.get(module) ?? this.#findTests(module);
    this.#tests.set(module, tests);
    return tests;
  }

  /** Each rule is a query of its own, as in integration-tester, so two that share a request send it twice. */
  async evaluate(rule: Rule, input: Json | undefined, withTrace: boolean, signal?: AbortSignal): Promise<Evaluation> {
    // Without the first parameter a built-in that fails is merely undefined, and an error rule passes.
    const parameters = `strict-builtin-errors=true${withTrace ? "&explain=full&pretty=true" : ""}`;
    const path = `/v1/${rule.path.map(encodeURIComponent).join("/")}?${parameters}`;
    const { status, value } = await this.#opa.send("POST", path, input === undefined ? {} : { input }, signal);
    const trace = getList(value, "explanation").map((line) => this.#bundle.translate(String(line)));
    if (status === 200) return { trace, value: getKey(value, "result") };
    const error = getPath(value, "errors", 0) ?? value;
    const row = Number(getPath(error, "location", "row"));
    return {
      trace,
      error: {
        message: this.#bundle.translate(getString(error, "message") ?? `opa answered ${status}`),
        source: this.#bundle.sourceOf(getString(error, "location", "file"), row),
        isBuiltin: getString(error, "code") === "eval_builtin_error",
      },
    };
  }

  async #readTrees(signal?: AbortSignal): Promise<void> {
    const { value } = await this.#opa.send("GET", "/v1/policies", undefined, signal);
    for (const policy of getList(value, "result")) {
      const tree = getKey(policy, "ast");
      this.#trees.set(this.#bundle.moduleAt(getString(policy, "id")), { tree, rules: rulesIn(tree) });
    }
  }

  #treeOf(module: Module) {
    const found = this.#trees.get(module);
    if (!found?.tree) throw new UserError("opa did not load this Rego", module.source);
    return found;
  }

  #allRules(): Rule[] {
    return [...this.#trees.values()].flatMap(({ rules }) => rules);
  }

  #findTests(module: Module): Tests {
    const { tree, rules: own } = this.#treeOf(module);
    const isSkip = ({ name }: Rule) => Number(severityOf(name) === "Skip");
    const rules = own.filter(({ name, isFunction }) => isTestName(name) && !isFunction);
    const references = referencesFrom(rules, this.#allRules());
    return {
      module,
      rules: rules.sort((a, b) => isSkip(b) - isSkip(a)),
      isVolatile: references.some((reference) => volatileFunctions.has(reference.join("."))),
      reads: objectReads(references),
      ownReads: objectReads(referencesFrom(rules, own)),
      strings: stringsIn(getKey(tree, "rules")),
    };
  }
}

/** A module that does not parse is tried in the other version of the syntax. */
async function startInEitherSyntax(path: string, directory: string, bundle: Bundle, signal?: AbortSignal) {
  const firstErrors = new Map<Module, CompileError>();
  for (;;) {
    bundle.write();
    try {
      return await Opa.start(path, directory, bundle.directory, signal);
    } catch (error) {
      const errors = error instanceof OpaEnded ? bundle.errorsIn(error.output) : [];
      if (errors.length === 0) throw error;
      const untried = errors.filter(({ module, isSyntax }) => isSyntax && !firstErrors.has(module));
      for (const one of untried) {
        firstErrors.set(one.module, one);
        one.module.syntax = one.module.syntax === 1 ? 0 : 1;
      }
      if (untried.length > 0) continue;
      // The version in which the parser got further is the one that was meant.
      const meant = errors.map((one) => {
        const first = one.isSyntax ? firstErrors.get(one.module) : undefined;
        return first && first.row >= one.row ? first : one;
      });
      throw new Failure(...meant.map(({ problem }) => problem));
    }
  }
}
