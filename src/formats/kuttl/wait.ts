// All that a step waits for, in kuttl's order: objects, commands, CEL, then what must not exist.

import type { Manifest } from "../../checks/differences.ts";
import { logsHold } from "../../checks/logs.ts";
import { noneMatch, someMatch } from "../../checks/match.ts";
import type { MatchRules } from "../../checks/match-rules.ts";
import { isSettled } from "../../checks/settled.ts";
import { namesGeneration, statusTextOf } from "../../checks/stale.ts";
import { compileText } from "../../checks/text.ts";
import type { JsonMap } from "../../data/json.ts";
import { findInJson, getKey } from "../../data/json.ts";
import { nameOf } from "../../data/objects.ts";
import type { Check } from "../../plan/checks.ts";
import { needsControllers } from "../../plan/faults.ts";
import type { Wait } from "../../plan/plan.ts";
import { UserError } from "../../util/errors.ts";
import { requireMatchable } from "../common/matchable.ts";
import { toMs } from "../common/schema-parts.ts";
import { toCelChecks } from "./cel.ts";
import { toCollectors } from "./collectors.ts";
import { toCommand } from "./commands.ts";
import { embedded, extendedVersion, isExtended } from "./documents.ts";
import type { Decoded } from "./fields.ts";
import { requireClusterObject } from "./objects.ts";
import { toReadinessChecks } from "./readiness.ts";
import type { CaseReader } from "./reading.ts";
import type { AssertFields } from "./schema.ts";
import type { StepContents } from "./step-contents.ts";
import { timeoutFor } from "./timeouts.ts";

/** `digits` is the index as the step's files spell it. */
export async function toWait(
  digits: string,
  contents: StepContents,
  reader: CaseReader,
  more: Check[] = [],
): Promise<Wait> {
  const { testAsserts, testStep } = contents;
  const { directory, warn, settings } = reader;
  const suite = settings.fields;
  // A TestAssert speaks for the objects of its own file, and the last one for those in files without any.
  const ownerOf = (manifest: Manifest) =>
    testAsserts.findLast(({ at }) => at().file === manifest.sourceOf([]).file) ?? testAsserts.at(-1);
  const allowsStale = ({ kind }: JsonMap) =>
    contents.assert.some(({ value }) => value.kind === kind && namesGeneration(statusTextOf(value)));
  const rulesOf = (owner?: Decoded<AssertFields>): MatchRules => {
    const { match, count, unordered } = owner?.fields ?? {};
    const all = match === undefined ? suite.strict : match === "all";
    const matchers = owner && isExtended(owner.manifest);
    return { all, count, unordered, allowsStale, matchers, failsAtOnce: suite.strict };
  };
  const toCheck = async (
    manifest: Manifest,
    wanted: "some" | "none",
    owner = ownerOf(manifest),
    rules = rulesOf(owner),
  ) => {
    const isTree = !!owner?.fields.trees && owner.at().file === manifest.sourceOf([]).file;
    if (!rules.matchers) requireNoMatcher(manifest);
    if (wanted === "none") requireMatchable(manifest, isTree);
    requireClusterObject(manifest, digits);
    if (!isTree) return (wanted === "some" ? someMatch : noneMatch)(manifest, rules);
    if (owner.fields.unordered) throw new UserError("a tree picks a list's items with a filter", owner.at("unordered"));
    return (await import("./trees.ts")).toTreeCheck(manifest, { ...rules, wanted }, reader);
  };

  const checks: Check[] = [];
  for (const manifest of contents.assert) checks.push(await toCheck(manifest, "some"));
  checks.push(...toReadinessChecks(contents, settings));
  for (const testAssert of testAsserts) {
    const own = contents.assert.filter((manifest) => ownerOf(manifest) === testAssert);
    if (testAssert.fields.count !== undefined && own.every(({ value }) => nameOf(value)))
      throw new UserError("count needs an assertion without a name, whose matches it counts", testAssert.at("count"));
    for (const [i, fields] of (testAssert.fields.commands ?? []).entries()) {
      checks.push({ type: "command", command: await toCommand(fields, testAssert.at("commands", i), directory) });
    }
    checks.push(...(await toLogChecks(testAssert)));
  }
  for (const testAssert of testAsserts) {
    checks.push(...(await toCelChecks(testAssert)));
    for (const i of (testAssert.fields.failOn ?? []).keys()) {
      const manifest = embedded(testAssert.manifest, ["failOn", i]);
      checks.push(await toCheck(manifest, "none", testAssert, { ...rulesOf(testAssert), failsAtOnce: true }));
    }
  }
  for (const manifest of contents.errors) checks.push(await toCheck(manifest, "none"));
  checks.push(...more);
  let settledMs = 0;
  for (const { fields, at } of testAsserts) {
    const quietMs = toMs(fields.settled);
    if (quietMs === undefined) continue;
    if (!settings.controllers?.length) throw new UserError(needsControllers("settled"), at("settled"));
    checks.push(isSettled(quietMs, at("settled")));
    settledMs = Math.max(settledMs, quietMs);
  }

  for (const { fields, at } of testAsserts) {
    if ((fields.timeout ?? 0) < 0)
      warn("kuttl skips the checks under a negative timeout; here they get the suite's", at("timeout"));
    if (fields.consistently !== undefined && checks.length + contents.attachments.length === 0)
      throw new UserError("the step has no checks to hold", at("consistently"));
  }
  const ownTimeout = Math.max(0, ...testAsserts.map(({ fields }) => fields.timeout ?? 0)) * 1000;
  const inherited = timeoutFor("assert", suite, testStep?.fields);
  // kuttl goes by the last TestAssert alone, and the step must not get less time than it has there.
  const last = testAsserts.at(-1);
  const isInherited = ownTimeout === 0 || (last && !isExtended(last.manifest) && !last.fields.timeout);
  return {
    type: "wait",
    checks,
    timeoutMs: (isInherited ? Math.max(ownTimeout, inherited) : ownTimeout) + settledMs,
    holdMs: Math.max(0, ...testAsserts.map(({ fields }) => toMs(fields.consistently) ?? 0)),
    collectors: testAsserts.flatMap(({ fields, at }) => toCollectors(fields.collectors, at, reader)),
    onFailure: "stop",
    onlyIfPassing: true,
  };
}

function requireNoMatcher({ value, sourceOf }: Manifest): void {
  const found = findInJson(value, (part) => getKey(part, "$absent") !== undefined);
  if (found) throw new UserError(`$absent needs a TestAssert of ${extendedVersion} in this file`, sourceOf(found));
}

function toLogChecks({ fields, at }: Decoded<AssertFields>): Promise<Check[]> {
  const checks = (fields.logs ?? []).map(async (entry, i) => {
    const { pod, labels, controller, namespace, container, previous } = entry;
    const source = at("logs", i);
    if ([pod, labels, controller].filter((one) => one !== undefined).length !== 1) {
      throw new UserError("this entry needs one of pod, labels and controller", source);
    }
    const from = controller === undefined ? { pod, labels, namespace, container, previous } : { controller };
    const forbids = entry.notContains !== undefined || entry.notMatches !== undefined;
    return logsHold(from, await compileText(entry, source), source, forbids);
  });
  return Promise.all(checks);
}
