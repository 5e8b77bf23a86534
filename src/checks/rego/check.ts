// A module's test rules as a check that the waiter runs.

import type { Json, JsonMap } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import { Failure, type Problem } from "../../data/problem.ts";
import type { AsyncCheck, FieldRead, View } from "../../plan/checks.ts";
import type { Runtime } from "../../plan/runtime.ts";
import type { Source } from "../../util/errors.ts";
import { TimeoutError } from "../../util/time.ts";
import { isAboutStaleness } from "../stale.ts";
import { sourceOfKey, sourceOfName, startOf } from "./module.ts";
import { OpaExitError } from "./opa.ts";
import type { Program, TestRule, Tests } from "./program.ts";
import { holdsFalse, ruleResults, severityOf } from "./results.ts";
import type { StoreEntry } from "./store.ts";
import { aboutSubject } from "./subject.ts";

/** A rule reads what is not in the store, so it could not fail. */
export interface BadRead {
  rule: TestRule;
  /** The part of the path that is wrong. */
  key: string;
  message: string;
  /** Waiting cannot help. */
  isFinal: boolean;
}

/** What the rules are judged on in one round. */
export interface StoreContents {
  /** All that the store must hold. Rules that need the same get the same array. */
  entriesFor(rule: TestRule): StoreEntry[];
  badReads: BadRead[];
  /** Bad reads that take API requests to find, so they are looked for only before a pass or a skip. */
  unknownFields(): Promise<BadRead[]>;
}

export interface RegoData {
  queries: Query[];
  /** The data may change without any watch event. */
  isVolatile: boolean;
  /** Whether a pass could mean that something is absent. False only if each object read is named and required. */
  isAbsence: boolean;
  /** The keys and strings of the rules that read a status. */
  statusText: string;
  fieldsRead(): FieldRead[];
  /** Gets the answers to the queries. */
  load(views: View[], runtime: Runtime): Promise<StoreContents>;
}

export interface RegoCheckOptions {
  data: RegoData;
  input?: Json;
  /** Where failures are reported, in place of the rule's own line. */
  source?: Source;
  /** The objects that a failure may be about. */
  candidates(views: View[]): readonly JsonMap[];
  /** Added to each failure that is fatal. */
  fatalNote?: string;
  trace?: boolean;
}

interface Round {
  problems: Problem[];
  /** The reason, if a rule skips the rest of the test. */
  skip?: string;
  isFatal?: boolean;
  /** No later evaluation could pass. */
  isPermanent?: boolean;
}

const maxMessage = 16_000;
const maxProblems = 100;
const unstatedNote =
  "a check rule's result is an Error unless it says Pass or Skip, as data.builtin.result.Pass(…) does";

export class RegoCheck {
  /** The latest evaluation, or as much of it as was done. */
  last: Round = { problems: [] };
  readonly asyncCheck: AsyncCheck;
  #running: TestRule | undefined;

  constructor(
    private readonly program: Program,
    private readonly tests: Tests,
    private readonly options: RegoCheckOptions,
  ) {
    const { data, source = startOf(tests.module) } = options;
    const { queries } = data;
    const isVolatile = tests.isVolatile || data.isVolatile;
    this.asyncCheck = {
      type: "async",
      source,
      queries,
      isVolatile,
      isAbsence: data.isAbsence,
      statusText: data.statusText,
      reads: () => data.fieldsRead(),
      unservedIsEmpty: true,
      run: async (runtime, views) => {
        this.last = await this.#judge(runtime, views);
        const { problems, skip, isPermanent } = this.last;
        return {
          problems: aboutSubject(problems, options.candidates(views)),
          isFinal: isPermanent || (!isVolatile && queries.length === 0),
          isSkipped: skip !== undefined,
          isStale: problems.length > 0 && problems.every(({ message }) => isAboutStaleness(message)),
        };
      },
    };
  }

  async #judge(runtime: Runtime, views: View[]): Promise<Round> {
    const round: Round = { problems: [] };
    this.#running = undefined;
    try {
      await this.#judgeRules(round, await this.options.data.load(views, runtime), runtime);
    } catch (error) {
      const rule = this.#running as TestRule | undefined;
      if (error instanceof TimeoutError && rule) {
        this.last.isFatal ||= this.last.problems.length === 0 && severityOf(rule.name) === "Fatal";
        const message = `the rule "${rule.name}" was still running at the timeout, and was stopped`;
        throw new TimeoutError(message, { cause: new Failure({ message, source: this.#sourceOf(rule) }) });
      }
      if (!(error instanceof OpaExitError)) throw error;
      this.#fail(round, { message: error.message, source: rule && this.#sourceOf(rule) }, true);
      round.isPermanent = true;
    }
    const hidden = round.problems.splice(maxProblems).length;
    if (hidden > 0) round.problems.push({ message: `and ${hidden} more results`, source: this.asyncCheck.source });
    if (round.skip === undefined || round.problems.length === 0) return round;
    const note = `it also skips (${round.skip}); to skip before the other rules are judged, put the skip rule ahead by itself`;
    const problems = round.problems.map((one, i) => (i > 0 ? one : { ...one, notes: [note, ...(one.notes ?? [])] }));
    return { problems, isFatal: true, isPermanent: true };
  }

  async #judgeRules(round: Round, contents: StoreContents, runtime: Runtime): Promise<void> {
    let held: StoreEntry[] | undefined;
    const turnTo = async (rule: TestRule) => {
      const entries = contents.entriesFor(rule);
      if (entries !== held) await this.program.store.hold(entries, runtime.signal);
      held = entries;
      this.#running = rule;
    };
    const silent = new Map<TestRule, Json | undefined>();
    for (const rule of this.tests.rules) {
      await turnTo(rule);
      await this.#judgeRule(rule, round, silent, runtime);
      if (round.isPermanent) return;
    }
    this.#refuse(contents.badReads, round);
    if (round.skip === undefined && contents.badReads.length === 0) {
      for (const [rule, value] of silent) this.#judgeSilence(rule, value, round);
    }
    if (round.problems.length > 0) return;
    this.#running = undefined;
    this.#refuse(await contents.unknownFields(), round);
    if (round.problems.length > 0 || round.skip !== undefined) return;
    for (const rule of this.tests.rules.filter(({ undefinedQueries }) => undefinedQueries.length > 0)) {
      await turnTo(rule);
      await this.#findUndefined(rule, round, runtime);
    }
  }

  /** `silent` gets the value of each `check` rule that may have been meant to say more. */
  async #judgeRule(rule: TestRule, round: Round, silent: Map<TestRule, Json | undefined>, runtime: Runtime) {
    const { input, trace = false } = this.options;
    const evaluation = await this.program.evaluate(rule, input, trace, runtime.signal);
    runtime.log(evaluation.trace.join("\n"));
    if ("error" in evaluation) {
      const { message, source, isBuiltin } = evaluation.error;
      const own = this.#sourceOf(rule);
      const problem = { message: `cannot evaluate "${rule.name}": ${bounded(message)}`, source: own };
      if (source?.file === own.file) problem.source = source;
      else if (source) problem.message += ` (at ${source.file}:${source.line})`;
      // A built-in's error may be temporary, such as a port that is not open yet. Other errors are mistakes in the
      // rule.
      this.#fail(round, problem, !isBuiltin);
      round.isPermanent ||= !isBuiltin;
      return;
    }
    const results = ruleResults(rule, evaluation.value);
    if (results.length === 0 && !severityOf(rule.name) && !rule.isHelper) silent.set(rule, evaluation.value);
    const raised = `raised predicate "${rule.name}"`;
    let source: Source | undefined;
    for (const { severity, message } of results) {
      if (severity === "Skip") round.skip ??= bounded(message) || raised;
      if (severity === "Skip" || severity === "Pass" || (!severity && rule.isHelper)) continue;
      source ??= this.#sourceOf(rule);
      const problem = { message: message ? `${raised}: ${bounded(message)}` : raised, source };
      this.#fail(round, severity ? problem : { ...problem, notes: [unstatedNote] }, severity === "Fatal");
    }
  }

  /** A `check` rule with no result passes if it can only give errors, and fails if it could have given Pass. */
  #judgeSilence(rule: TestRule, value: Json | undefined, round: Round): void {
    const { name, strings } = rule;
    const source = this.#sourceOf(rule);
    if (strings.has("Pass")) {
      const message = `"${name}" gave no result, so nothing was checked: a condition is false, or a value is undefined`;
      this.#fail(round, { message, source, notes: ["a check rule that can give Pass must give a result"] }, false);
    } else if (holdsFalse(value) && !strings.has("Error") && !strings.has("Fatal")) {
      this.#fail(round, { message: `"${name}" is false`, source, notes: [unstatedNote] }, false);
    }
  }

  async #findUndefined(rule: TestRule, round: Round, runtime: Runtime): Promise<void> {
    for (const query of rule.undefinedQueries) {
      if (!(await this.program.findsUndefined(query, this.options.input, runtime.signal))) continue;
      const { references, isMessage } = query;
      const names = references.map((keys) => keys.join(".").replace(/^data\.seatrial\.check\d+\./, "")).join(" or ");
      const what = isMessage ? "holds, but has no message" : "cannot be judged";
      const problem = {
        message: `"${rule.name}" ${what}, since ${names} is undefined`,
        source: this.#sourceOf(rule, references.at(-1)?.at(-1)),
        notes: ["if it may be missing, give it a default with object.get, or test for it in the line before"],
      };
      this.#fail(round, problem, severityOf(rule.name) === "Fatal");
    }
  }

  /** A skip rule protects the other rules from what the cluster lacks, so when it fires only its own reads count. */
  #refuse(badReads: BadRead[], round: Round): void {
    const counted = badReads.filter(({ rule }) => round.skip === undefined || severityOf(rule.name) === "Skip");
    const distinct = [...new Map(counted.map((one) => [one.message, one])).values()];
    // Results that were computed from missing data would only mislead.
    if (distinct.length > 0) Object.assign(round, { problems: [], skip: undefined, isFatal: false });
    for (const { rule, key, message, isFinal } of distinct) {
      this.#fail(round, { message, source: this.#sourceOf(rule, key) }, true);
      round.isPermanent ||= isFinal;
    }
  }

  #fail(round: Round, problem: Problem, isFatal: boolean): void {
    const { fatalNote } = this.options;
    const isFirstFatal = isFatal && fatalNote && !round.isFatal;
    round.problems.push(isFirstFatal ? { ...problem, notes: [...(problem.notes ?? []), fatalNote] } : problem);
    round.isFatal ||= isFatal;
  }

  #sourceOf({ name }: TestRule, key?: string): Source {
    const { module } = this.tests;
    return this.options.source ?? (key ? sourceOfKey(module, key, name) : sourceOfName(module, name));
  }
}

/** Cuts at a boundary between words, since a Secret's value that is cut in two would no longer be masked. */
function bounded(text: string): string {
  if (text.length <= maxMessage) return text;
  const end = Math.max(...[...'\n" '].map((boundary) => text.lastIndexOf(boundary, maxMessage)), 0);
  return `${text.slice(0, end)}… and ${text.length - end} more characters`;
}
