// kuttl's part of a run: its test folders, wherever they are, and the choice among their cases.

import { basename, resolve } from "node:path";
import { isMap } from "../data/json.ts";
import { locator } from "../data/positions.ts";
import { findCases } from "../formats/kuttl/discover.ts";
import type { Settings } from "../formats/kuttl/settings.ts";
import { loadSetup } from "../formats/kuttl/suite.ts";
import type { AttachmentLoaders } from "../plan/attachments.ts";
import type { CaseEntry, Suite } from "../plan/plan.ts";
import { allowEmpty, noSteps } from "../plan/plan.ts";
import { sensitiveName } from "../record/secret-forms.ts";
import { UserError } from "../util/errors.ts";
import { exactly } from "../util/regexp.ts";
import { shellJoin } from "../util/shell.ts";
import { didYouMean } from "../util/spelling.ts";
import { listSome } from "../util/words.ts";
import { isKuttlCase } from "./detect.ts";
import type { TestDir } from "./locations.ts";
import { builtinOperator, locateTestDir } from "./locations.ts";
import { nameFilter, skipExcluded } from "./name-filter.ts";
import type { KuttlSource, LoadContext } from "./source.ts";

export async function loadKuttl(source: KuttlSource, context: LoadContext): Promise<Suite> {
  const { fields, isExtended, unit, division } = source;
  const settings: Settings = {
    fields,
    isExtended,
    unit,
    at: locator(source.positions),
    // The other format may have the cases that a filter asks for.
    passWithNoTests: source.passWithNoTests || division !== undefined,
    attachments: attachmentsFor(source, context),
    controllers: context.controllers,
    runLabels: new Map(Object.entries(source.runLabels ?? {})),
    templateVars: isMap(fields.templateVars) ? fields.templateVars : {},
  };
  for (const [name, value] of Object.entries(settings.templateVars))
    if (sensitiveName.test(name) && typeof value === "string") context.addSecret(value);
  // In watch mode cases are looked for again and again, and a remote folder is fetched only once.
  const located = new Map<string, TestDir>();
  const isOwn = division ? isKuttlCase(division) : () => true;
  const findAll = async () => {
    const entries: CaseEntry[] = [];
    const caseFolders = new Set<string>();
    const dirs = fields.testDirs ?? [];
    for (const [i, given] of dirs.entries()) {
      if (dirs.findIndex((other) => resolve(other) === resolve(given)) < i) continue;
      if (given === builtinOperator) {
        entries.push(...(await import("./builtin/operator.ts")).operatorCases(source.sample, fields));
        continue;
      }
      const at = settings.at("testDirs", i);
      const dir = located.get(given) ?? (await locateTestDir(given, context.signal, at));
      located.set(given, dir);
      entries.push(...findCases({ ...dir, source: at }, caseFolders, settings, context));
    }
    return (await choose(entries, source.test, settings))
      .filter(({ directory }) => isOwn(directory))
      .map((entry) => ({
        ...entry,
        rerun: context.rerun(source.namesFolder ? [entry.group] : [], "--test", exactly(entry.name)),
      }));
  };
  return { ...(await loadSetup(settings, context)), findCases: findAll };
}

/** The other formats whose files may be part of a kuttl step. */
function attachmentsFor({ seed: chosen }: KuttlSource, { findOpa }: LoadContext): AttachmentLoaders {
  return {
    ".console.yaml": async (file, { directory, warn, seed }) => {
      const { toDialogueOperation } = await import("../formats/console/step.ts");
      return { operations: [toDialogueOperation(file, directory, warn, { seed: chosen, defaultSeed: seed })] };
    },
    ".rego": async (file, context) => {
      const [opa, { toAttachment }] = await Promise.all([findOpa(), import("../formats/rego/attachment.ts")]);
      return toAttachment(file, opa, context);
    },
  };
}

/** Finding no case is a failure, since the run would pass without testing. */
async function choose(entries: CaseEntry[], filter: string | undefined, settings: Settings): Promise<CaseEntry[]> {
  let chosen = filter ? await matching(entries, filter, settings) : entries;
  if (settings.unit) chosen = await unitTests(chosen, settings);
  await skipExcluded(chosen, settings.fields.exclude);
  if (chosen.every(({ skip }) => skip) && !settings.passWithNoTests) {
    const isEmpty = chosen.every(({ skip }) => skip === noSteps);
    const reason = isEmpty
      ? "no case has a step, which is a file named like 00-install.yaml"
      : "every case is excluded";
    throw new UserError(`${reason}; ${allowEmpty}`);
  }
  return chosen;
}

async function unitTests(entries: CaseEntry[], settings: Settings): Promise<CaseEntry[]> {
  const chosen = [];
  for (const entry of entries) {
    // One that does not load may be marked, so it stays, to fail.
    const plan = await entry.load("unit", () => {}).catch(() => ({ isUnitTest: true }));
    if (plan.isUnitTest) chosen.push(entry);
  }
  if (chosen.length > 0 || settings.passWithNoTests) return chosen;
  throw new UserError(`no case has a TestStep with unitTest: true; ${allowEmpty}`);
}

async function matching(entries: CaseEntry[], filter: string, settings: Settings): Promise<CaseEntry[]> {
  const matches = await nameFilter(filter);
  const chosen = entries.filter(({ name }) => matches(name));
  if (chosen.length > 0 || settings.passWithNoTests) return chosen;
  const names = entries.map(({ name }) => name);
  const hint = didYouMean(basename(filter.replace(/^\^|\$$/g, "")), names) || `; the cases are ${listSome(names)}`;
  throw new UserError(`no case matches --test ${shellJoin([filter])}${hint}`);
}
