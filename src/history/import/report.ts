// A JUnit report as results.
import { groupBy } from "../../util/collections.ts";
import { combineRepeats, fingerprint } from "../cases.ts";
import { combineResults, type Test, type TestOutcome, type TestResult } from "../model.ts";
import { parseTime } from "../times.ts";
import { identify, isChainsaws, type TestIdentity } from "./dialects.ts";
import { parseJUnit, type XmlCase } from "./junit.ts";

export interface JunitResults {
  /** The skipped ones too. */
  tests: Test[];
  results: TestResult[];
  /** Its earliest timestamp. */
  time?: number;
  /** If seatrial wrote the report, this matches the fingerprint of the run's record. */
  fingerprint?: string;
}

type Element = TestIdentity & { element: XmlCase };

export function readReport(text: string, file: string, root: string): JunitResults {
  const elements = parseJUnit(text, file)
    .filter((element) => !isVerdictOnRun(element))
    .map((element) => ({ element, ...identify(element, root) }));
  const cases = casesIn(elements);
  const stamps = new Set(elements.map(({ element }) => element.suite?.attributes.timestamp ?? ""));
  return {
    tests: [...new Map(elements.map(({ id, path }) => [id, { id, path }])).values()],
    results: [
      ...resultsIn(elements.filter(({ whole }) => !whole)),
      ...combineRepeats(cases.map(({ result }) => result)),
    ],
    time: earliest([...stamps].map(parseTime)),
    fingerprint: cases.length > 0 ? fingerprint(cases.map(({ result, at }) => ({ test: result.test, at }))) : undefined,
  };
}

/** seatrial's reports show its monitors as cases, and for Sonobuoy the run's own failure. No runner can be asked for those. */
function isVerdictOnRun(element: XmlCase): boolean {
  const { attributes, suite } = element;
  const { classname = "", name, assertions } = attributes;
  const group = suite?.attributes.name;
  if (isChainsaws(element)) return (suite?.attributes.package === undefined ? name : group) === "@chainsaw";
  if (assertions !== "0" || suite?.parent) return false;
  if (group === "monitors") return classname.startsWith("monitors.");
  return group === "seatrial" && classname === "seatrial" && name === "the run";
}

function resultsIn(elements: readonly Element[]): TestResult[] {
  const tries = new Map<string, TestResult>();
  for (const [i, { element, id, part, repeatsRetries, isTimedAbove }] of elements.entries()) {
    const { classname, name, time } = element.attributes;
    let outcome = outcomeOf(element);
    if (!outcome) continue;
    const key = repeatsRetries ? `${id}\0${classname}\0${name}` : String(i);
    if (outcome === "passed" && (tries.get(key)?.outcome ?? "passed") !== "passed") outcome = "flaky";
    const parts = outcome === "passed" ? undefined : part ? [part] : [];
    tries.set(key, { test: id, outcome, parts, durationMs: isTimedAbove ? undefined : durationOf(time) });
  }
  return combineResults(tries.values());
}

/** Each run of a seatrial or kuttl case that came to a verdict, with when it started. */
function casesIn(elements: readonly Element[]): { result: TestResult; at: number }[] {
  return [...groupBy(elements, ({ whole }) => whole)].flatMap(([whole, own]) => {
    if (!whole) return [];
    const finished = own.filter(({ element }) => !isCutShort(element));
    const [result] = resultsIn(finished);
    if (!result || (finished.length < own.length && result.outcome !== "failed")) return [];
    const durationMs = durationOf(whole.attributes.time) ?? result.durationMs;
    return { result: { ...result, durationMs }, at: parseTime(whole.attributes.timestamp ?? "") ?? 0 };
  });
}

export function earliest(times: readonly (number | undefined)[]): number | undefined {
  // Go writes a time that was never set as the year 1.
  const known = times.filter((time): time is number => time !== undefined && time > 0);
  return known.length > 0 ? known.reduce((a, b) => Math.min(a, b)) : undefined;
}

function outcomeOf({ marks, attributes }: XmlCase): TestOutcome | undefined {
  // node:test writes a failing `todo` as both skipped and failed.
  if (marks.get("skipped")?.type === "todo") return undefined;
  if (["failure", "error", "rerunFailure", "rerunError"].some((mark) => marks.has(mark))) return "failed";
  if (marks.has("flakyFailure") || marks.has("flakyError")) return "flaky";
  return marks.has("skipped") || /^(notrun|skipped|disabled)$/i.test(attributes.status ?? "") ? undefined : "passed";
}

/** seatrial's reports show an interrupted case as failed, which says nothing of the code. */
function isCutShort({ marks }: XmlCase): boolean {
  return /^interrupted( in |$)/.test(marks.get("failure")?.message ?? "");
}

/** Seconds, which old Surefire groups as `1,234.5` and some locales write as `0,5`. */
function durationOf(seconds: string | undefined): number | undefined {
  const plain = seconds?.includes(".") ? seconds.replaceAll(",", "") : seconds?.replace(",", ".");
  const ms = plain?.trim() ? Number(plain) * 1000 : Number.NaN;
  return Number.isFinite(ms) && ms >= 0 ? ms : undefined;
}
