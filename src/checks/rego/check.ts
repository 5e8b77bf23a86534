// A module's test rules as a check that the waiter runs.
import type { Source } from "../../data/errors.ts";
import type { Json, JsonMap } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import { Failure, type Problem } from "../../data/problem.ts";
import { TimeoutError } from "../../data/time.ts";
import type { ProbeCheck, View } from "../../plan/checks.ts";
import type { Runtime } from "../../plan/runtime.ts";
import { sourceOfName, startOf } from "./module.ts";
import { OpaEnded } from "./opa.ts";
import type { Rule } from "./outline.ts";
import type { Program, Tests } from "./program.ts";
import { resultsOf, severityOf } from "./results.ts";
import type { Entry } from "./store.ts";
import { aboutSubject } from "./subject.ts";

export interface RegoCheckOptions {
  queries: Query[];
  /** All that the store must hold, given the answers to the queries. */
  data(views: View[]): Iterable<Entry>;
  input?: Json;
  /** Where failures are reported, in place of the rule's own line. */
  source?: Source;
  /** The objects that a failure may be about. */
  suspects(views: View[]): readonly JsonMap[];
  /** Added to each failure that is fatal. */
  fatalNote?: string;
  trace?: boolean;
}

interface Round {
  problems: Problem[];
  /** The reason, if a rule skips the rest of the test. */
  skip?: string;
  isFatal?: boolean;
  /** No later round could do better. */
  isHopeless?: boolean;
}

const longestMessage = 16_000;
const mostProblems = 100;

export class RegoCheck {
  /** The latest evaluation, or as much of it as was done. */
  last: Round = { problems: [] };
  readonly probe: ProbeCheck;
  readonly #program: Program;
  readonly #tests: Tests;
  readonly #options: RegoCheckOptions;
  readonly #warned = new Set<Rule>();

  constructor(program: Program, tests: Tests, options: RegoCheckOptions) {
    this.#program = program;
    this.#tests = tests;
    this.#options = options;
    const { queries, source = startOf(tests.module) } = options;
    const { isVolatile } = tests;
    this.probe = {
      type: "probe",
      source,
      queries,
      isVolatile,
      unservedIsEmpty: true,
      run: async (runtime, views) => {
        this.last = await this.#judge(runtime, views);
        const { problems, skip, isHopeless } = this.last;
        return {
          problems: aboutSubject(problems, options.suspects(views)),
          isFinal: isHopeless || (!isVolatile && queries.length === 0),
          isMoot: skip !== undefined,
        };
      },
    };
  }

  async #judge(runtime: Runtime, views: View[]): Promise<Round> {
    const round: Round = { problems: [] };
    let rule: Rule | undefined;
    try {
      await this.#program.store.hold(this.#options.data(views), runtime.signal);
      for (rule of this.#tests.rules) {
        await this.#judgeRule(rule, round, runtime);
        if (round.skip !== undefined) return { problems: [], skip: round.skip };
        if (round.isHopeless) break;
      }
    } catch (error) {
      if (error instanceof TimeoutError && rule) {
        this.last.isFatal ||= this.last.problems.length === 0 && severityOf(rule.name) === "Fatal";
        const message = `the rule "${rule.name}" was still running at the timeout, and was stopped`;
        throw new TimeoutError(message, { cause: new Failure({ message, source: this.#sourceOf(rule) }) });
      }
      if (!(error instanceof OpaEnded)) throw error;
      this.#fail(round, { message: error.message, source: rule && this.#sourceOf(rule) }, true);
      round.isHopeless = true;
    }
    const hidden = round.problems.splice(mostProblems).length;
    if (hidden > 0) round.problems.push({ message: `and ${hidden} more results`, source: this.probe.source });
    return round;
  }

  async #judgeRule(rule: Rule, round: Round, runtime: Runtime): Promise<void> {
    const { input, trace = false } = this.#options;
    const evaluation = await this.#program.evaluate(rule, input, trace, runtime.signal);
    runtime.log(evaluation.trace.join("\n"));
    if ("error" in evaluation) {
      const { message, source, isBuiltin } = evaluation.error;
      const own = this.#sourceOf(rule);
      const problem = { message: `cannot evaluate "${rule.name}": ${bounded(message)}`, source: own };
      if (source?.file === own.file) problem.source = source;
      else if (source) problem.message += ` (at ${source.file}:${source.line})`;
      // A built-in fails on what it meets, such as a port that is not open yet. The rest are mistakes in the rule.
      this.#fail(round, problem, !isBuiltin);
      round.isHopeless ||= !isBuiltin;
      return;
    }
    const results = resultsOf(rule, evaluation.value);
    const isFalseCheck = evaluation.value === false && !severityOf(rule.name);
    if ((isFalseCheck || results.some(({ severity }) => !severity)) && !this.#warned.has(rule)) {
      this.#warned.add(rule);
      const advice = "to fail, give data.builtin.result.Error(…), or name the rule error_…";
      runtime.warn(`"${rule.name}" gave no Pass, Skip, Error or Fatal, so it passes; ${advice}`, this.#sourceOf(rule));
    }
    const raised = `raised predicate "${rule.name}"`;
    let source: Source | undefined;
    for (const { severity, message } of results) {
      if (severity === "Skip") round.skip ??= bounded(message) || raised;
      if (severity !== "Error" && severity !== "Fatal") continue;
      source ??= this.#sourceOf(rule);
      this.#fail(round, { message: message ? `${raised}: ${bounded(message)}` : raised, source }, severity === "Fatal");
    }
  }

  #fail(round: Round, problem: Problem, isFatal: boolean): void {
    const { fatalNote } = this.#options;
    round.problems.push(isFatal && fatalNote && !round.isFatal ? { ...problem, notes: [fatalNote] } : problem);
    round.isFatal ||= isFatal;
  }

  #sourceOf({ name }: Rule): Source {
    return this.#options.source ?? sourceOfName(this.#tests.module, name);
  }
}

/** Cuts at a boundary between words, since a Secret's value that is cut in two would no longer be masked. */
function bounded(text: string): string {
  if (text.length <= longestMessage) return text;
  const end = Math.max(...[...'\n" '].map((boundary) => text.lastIndexOf(boundary, longestMessage)), 0);
  return `${text.slice(0, end)}… and ${text.length - end} more characters`;
}
