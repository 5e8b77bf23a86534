// A JUnit report as results.
import { fingerprint } from "../cases.ts";
import { combineResults, type Outcome, type Result, type Test } from "../model.ts";
import { parseTime } from "../times.ts";
import { type Identity, identify } from "./dialects.ts";
import { parseJUnit, type XmlCase } from "./junit.ts";

export interface Report {
  /** The skipped ones too. */
  tests: Test[];
  results: Result[];
  /** Its earliest timestamp. */
  time?: number;
  /** If seatrial wrote it, what the run's record is known by. */
  fingerprint?: string;
}

export function readReport(text: string, file: string, root: string): Report {
  const elements = parseJUnit(text, file).map((element) => ({ element, ...identify(element, root) }));
  const interrupted = new Set(elements.flatMap(({ element, whole, id }) => (whole && isCutShort(element) ? id : [])));
  const tries = new Map<string, Result>();
  const wholes = new Map<string, NonNullable<Identity["whole"]>>();
  for (const [i, { element, id, part, repeatsRetries, whole }] of elements.entries()) {
    let outcome = outcomeOf(element);
    if (!outcome || (interrupted.has(id) && (outcome !== "failed" || isCutShort(element)))) continue;
    const key = repeatsRetries ? `${id}\0${element.attributes.classname}\0${element.attributes.name}` : String(i);
    const earlier = tries.get(key)?.outcome ?? "passed";
    if (outcome === "passed" && earlier !== "passed") outcome = "flaky";
    const parts = outcome === "passed" ? undefined : part ? [part] : [];
    // A Go test's time includes that of its subtests.
    const isSubtest = !whole && /\/[^.]*\.Test|^\w+\.Test/.test(id) && part?.includes("/");
    tries.set(key, {
      test: id,
      outcome,
      parts,
      durationMs: isSubtest ? undefined : durationOf(element.attributes.time),
    });
    if (whole) wholes.set(id, whole);
  }
  const results = combineResults(tries.values());
  for (const result of results) {
    result.durationMs = durationOf(wholes.get(result.test)?.attributes.time) ?? result.durationMs;
  }
  const starts = [...wholes].map(([test, { attributes }]) => ({
    test,
    at: parseTime(attributes.timestamp ?? "") ?? 0,
  }));
  const stamps = new Set(elements.map(({ element }) => element.suite?.attributes.timestamp ?? ""));
  return {
    tests: [...new Map(elements.map(({ id, path }) => [id, { id, path }])).values()],
    results,
    time: earliest([...stamps].map(parseTime)),
    fingerprint: starts.length > 0 ? fingerprint(starts) : undefined,
  };
}

export function earliest(times: readonly (number | undefined)[]): number | undefined {
  // Go writes a time that was never set as the year 1.
  const known = times.filter((time): time is number => time !== undefined && time > 0);
  return known.length > 0 ? known.reduce((a, b) => Math.min(a, b)) : undefined;
}

function outcomeOf({ marks, attributes }: XmlCase): Outcome | undefined {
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
