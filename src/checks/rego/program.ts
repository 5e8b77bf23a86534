// Modules compiled in a running opa, with the store that they read.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { getKey, getList, getPath, getString, type Json } from "../../data/json.ts";
import { Failure } from "../../data/problem.ts";
import { privateDirectory } from "../../process/reaper.ts";
import { getOrInsert } from "../../util/collections.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { builtinModules } from "./builtins.ts";
import { Bundle, type CompileError } from "./bundle.ts";
import { isHelper, mistakesIn } from "./mistakes.ts";
import type { Module } from "./module.ts";
import { Opa, OpaExitError } from "./opa.ts";
import { callsAny, type RegoRule, replacedIn, rulesFrom, rulesIn, stringsIn, volatileFunctions } from "./outline.ts";
import { type RegoRead, ruleReads } from "./reads.ts";
import { isTest, severityOf } from "./results.ts";
import { Store } from "./store.ts";
import { type UndefinedQuery, undefinedQueries } from "./undefined.ts";

export interface RegoSources {
  /** The path of the opa program. */
  opa: string;
  /** May be imported, and are never run as tests. */
  policies?: readonly Module[];
  checks: readonly Module[];
}

export interface TestRule extends RegoRule {
  /** Other test rules build on it. */
  isHelper: boolean;
  /** Those of every rule that it needs. */
  strings: Set<string>;
  /** The paths that it gives other values by `with`. */
  replaced: string[][];
  undefinedQueries: UndefinedQuery[];
  /** `known` holds what is fixed before evaluation under `data` and `input`. */
  reads(known?: Json): RegoRead[];
}

/** What a module tests, and what its verdict depends on. */
export interface Tests {
  module: Module;
  /** Skip rules first, then as written. */
  rules: TestRule[];
  isVolatile: boolean;
}

const senders = new Set(["http.send"]);

export type RuleEvaluation = { trace: string[] } & (
  | { value: Json | undefined }
  | { error: { message: string; source?: Source; isBuiltin: boolean } }
);

export class Program {
  readonly store: Store;
  readonly #rules = new Map<Module | undefined, RegoRule[]>();
  readonly #tests = new Map<Module, Tests>();

  private constructor(
    private readonly opa: Opa,
    private readonly bundle: Bundle,
    readonly stop: () => Promise<void>,
  ) {
    this.store = new Store(opa);
  }

  /** Rejects with a Failure that has each mistake at its place in the user's files. */
  static async start({ opa: path, policies = [], checks }: RegoSources, signal?: AbortSignal): Promise<Program> {
    const directory = privateDirectory("opa");
    const bundle = new Bundle(join(directory, "bundle"), [...builtinModules, ...policies, ...checks]);
    let opa: Opa | undefined;
    const stop = async () => {
      await opa?.stop();
      rmSync(directory, { recursive: true, force: true });
    };
    try {
      opa = await startInEitherSyntax(path, directory, bundle, signal);
      const program = new Program(opa, bundle, stop);
      await program.#readTrees(signal);
      const mistakes = checks.flatMap((module) => mistakesIn(module, program.#rulesOf(module), program.#allRules()));
      if (mistakes.length > 0) throw new Failure(...mistakes);
      return program;
    } catch (error) {
      await stop();
      throw error;
    }
  }

  /** Compiles the modules only to report their mistakes. */
  static async vet(sources: RegoSources, signal?: AbortSignal): Promise<void> {
    await (await Program.start(sources, signal)).stop();
  }

  testsOf(module: Module): Tests {
    return getOrInsert(this.#tests, module, () => this.#findTests(module));
  }

  /** Each rule is a query of its own, as in integration-tester, so two that share a request send it twice. */
  async evaluate(
    rule: RegoRule,
    input: Json | undefined,
    withTrace: boolean,
    signal?: AbortSignal,
  ): Promise<RuleEvaluation> {
    // Without the first parameter a built-in that fails is merely undefined, and an error rule passes.
    const parameters = `strict-builtin-errors=true${withTrace ? "&explain=full&pretty=true" : ""}`;
    const path = `/v1/${rule.path.map(encodeURIComponent).join("/")}?${parameters}`;
    const { status, value } = await this.opa.send("POST", path, input === undefined ? {} : { input }, signal);
    const trace = getList(value, "explanation").map((line) => this.bundle.translate(String(line)));
    if (status === 200) return { trace, value: getKey(value, "result") };
    const error = getPath(value, "errors", 0) ?? value;
    const row = Number(getPath(error, "location", "row"));
    return {
      trace,
      error: {
        message: this.bundle.translate(getString(error, "message") ?? `opa answered ${status}`),
        source: this.bundle.sourceOf(getString(error, "location", "file"), row),
        isBuiltin: getString(error, "code") === "eval_builtin_error",
      },
    };
  }

  /** Whether the value is undefined where the rule's other conditions hold. The rule itself has been judged. */
  async findsUndefined({ text }: UndefinedQuery, input: Json | undefined, signal?: AbortSignal): Promise<boolean> {
    const body = { query: text, ...(input && { input }) };
    const { status, value } = await this.opa.send("POST", "/v1/query", body, signal);
    // 400 is for a query of ours that does not compile, which says nothing against the user's rule.
    if (status !== 200 && status !== 400) {
      const message = getString(value, "errors", 0, "message") ?? getString(value, "message") ?? `status ${status}`;
      throw new UserError(`opa could not look for undefined values: ${this.bundle.translate(message)}`);
    }
    return Number(getPath(value, "result", 0, "found")) > 0;
  }

  async #readTrees(signal?: AbortSignal): Promise<void> {
    const { value } = await this.opa.send("GET", "/v1/policies", undefined, signal);
    for (const policy of getList(value, "result")) {
      this.#rules.set(this.bundle.moduleAt(getString(policy, "id")), rulesIn(getKey(policy, "ast")));
    }
  }

  #rulesOf(module: Module): RegoRule[] {
    const found = this.#rules.get(module);
    if (!found) throw new UserError("opa did not load this Rego", module.source);
    return found;
  }

  #allRules(): RegoRule[] {
    return [...this.#rules.values()].flat();
  }

  #findTests(module: Module): Tests {
    const all = this.#allRules();
    const tests = this.#rulesOf(module).filter(isTest);
    const isSkip = ({ name }: RegoRule) => Number(severityOf(name) === "Skip");
    const rules = tests.map((rule): TestRule => {
      const needs = rulesFrom([rule], all);
      return {
        ...rule,
        isHelper: isHelper(rule, tests, all),
        strings: stringsIn(needs),
        replaced: replacedIn(needs),
        // These queries would repeat any network requests that the rule makes.
        undefinedQueries: isSkip(rule) || callsAny(needs, senders) ? [] : undefinedQueries(rule),
        reads: (known) => ruleReads(rule, all, known),
      };
    });
    const isVolatile = callsAny(rulesFrom(tests, all), volatileFunctions);
    return { module, rules: rules.sort((a, b) => isSkip(b) - isSkip(a)), isVolatile };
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
      const errors = error instanceof OpaExitError ? bundle.errorsIn(error.output) : [];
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
