// A JUnit report, or Ginkgo's JSON, as results.
import { groupBy } from "../../util/collections.ts";
import { UserError } from "../../util/errors.ts";
import { combineRepeats, fingerprint } from "../cases.ts";
import { combineResults, type Test, type TestOutcome, type TestResult } from "../model.ts";
import type { TestNames } from "../rename.ts";
import { parseTime } from "../times.ts";
import { identify, isChainsaws, pythonNameOf, type TestIdentity } from "./dialects.ts";
import { isGinkgos, resultsOfSuites, suitesInJson, suitesInJUnit } from "./ginkgo.ts";
import { parseJUnit, type XmlCase } from "./junit.ts";

export interface Report {
  /** The skipped ones too. */
  tests: Test[];
  results: TestResult[];
  /** Its earliest timestamp. */
  time?: number;
  /** If seatrial wrote the report, this matches the fingerprint of the run's record. */
  fingerprint?: string;
  /** The same for the JUnit and JSON reports of one run of Ginkgo. */
  ginkgoRun?: string;
  /** Failures outside any test, such as a build's or a BeforeSuite's. */
  otherFailures: string[];
}

type Element = TestIdentity & { element: XmlCase };

export const isJson = (text: string): boolean => /^\s*\[\s*[{\]]/.test(text);

export function readReport(text: string, file: string, root: string, names?: TestNames): Report {
  const all = isJson(text) ? undefined : parseJUnit(text, file);
  const ginkgo = resultsOfSuites(all ? suitesInJUnit(all.filter(isGinkgos)) : suitesInJson(text, file), root);
  const others = (all ?? []).filter((element) => !isGinkgos(element) && !isVerdictOnRun(element));
  const pythonFiles = names?.pythonFiles([...new Set(others.flatMap((one) => pythonNameOf(one) ?? []))], file);
  const identified = others.map((element) => ({ element, ...identify(element, root, pythonFiles) }));
  const garbled = identified.find(({ id }) => id.includes("\uFFFD"));
  if (garbled) {
    const advice = "save the report as UTF-8, or declare its encoding";
    throw new UserError(`this name is not valid in the report's encoding; ${advice}`, {
      file,
      line: garbled.element.line,
    });
  }
  const elements = identified.filter(({ isMadeUp }) => !isMadeUp);
  const cases = casesIn(elements);
  const stamps = new Set(elements.map(({ element }) => element.suite?.attributes.timestamp ?? ""));
  return {
    tests: [...new Map(elements.map(({ id, path }) => [id, { id, path }])).values(), ...ginkgo.tests],
    results: [
      ...resultsIn(elements.filter(({ whole }) => !whole)),
      ...combineRepeats(cases.map(({ result }) => result)),
      ...ginkgo.results,
    ],
    otherFailures: [...identified.flatMap(({ id, isMadeUp }) => (isMadeUp ? id : [])), ...ginkgo.otherFailures],
    ginkgoRun: others.length === 0 ? ginkgo.ginkgoRun : undefined,
    time: earliest([...[...stamps].map(parseTime), ...ginkgo.times]),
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
  const suites = new Map([...new Set(elements.map(({ element }) => element.suite))].map((suite, i) => [suite, i]));
  for (const [i, { element, id, part, retries, isTimedAbove }] of elements.entries()) {
    const { classname, name, time } = element.attributes;
    const hidesFailures = retries === "after-pass";
    // In another of pytest's suites, the same name is another run of the test.
    const key = retries ? [id, classname, name, hidesFailures && suites.get(element.suite)].join("\0") : String(i);
    const before = tries.get(key)?.outcome;
    let outcome = outcomeOf(element);
    if (!outcome) {
      if (hidesFailures && before !== "failed") tries.delete(key);
      continue;
    }
    if (outcome === "passed" && before && (hidesFailures || before !== "passed")) outcome = "flaky";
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
