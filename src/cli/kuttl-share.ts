// kuttl's share of a run.
import { resolve } from "node:path";
import { toMs } from "../formats/common/schema-parts.ts";
import { toControllers } from "../formats/kuttl/controllers.ts";
import type { Settings } from "../formats/kuttl/settings.ts";
import { loadSuite } from "../formats/kuttl/suite.ts";
import { sensitiveName } from "../record/secret-forms.ts";
import { exactly } from "../suites/name-filter.ts";
import type { TestFlags } from "./flags.ts";
import { checkMonitors } from "./monitors/settings.ts";
import { rerunCommand } from "./rerun.ts";
import { monitorConfigOf } from "./settings.ts";
import type { Share } from "./suites.ts";

export { settingsFrom } from "./settings.ts";

/** What is left to kuttl in a run that has another format too. */
export interface Remainder {
  testDirs: string[];
  isOwn(caseDirectory: string): boolean;
}

export async function kuttlShare(
  whole: Settings,
  flags: TestFlags,
  hasOperands: boolean,
  remainder?: Remainder,
): Promise<Share> {
  const { fields } = whole;
  // The other format may have the cases that a filter asks for.
  const settings = remainder
    ? { ...whole, passWithNoTests: true, fields: { ...fields, testDirs: remainder.testDirs } }
    : whole;
  const monitorConfig = monitorConfigOf(whole);
  const controllers = toControllers(whole);
  await checkMonitors(flags, monitorConfig);
  const needsFolder = hasOperands || fields.testDirs?.length !== 1;
  return {
    name: fields.metadata?.name,
    choice: fields,
    controllers,
    monitorConfig,
    reportConfig: whole,
    parallel: fields.parallel,
    retries: fields.retries,
    failFast: fields.failFast,
    maxTimeMs: toMs(fields.maxTime),
    namespace: fields.namespace,
    secrets: Object.entries(whole.templateVars).flatMap(([name, value]) =>
      sensitiveName.test(name) && typeof value === "string" ? value : [],
    ),
    rerun: ({ group, name }, given) =>
      rerunCommand("test", given, needsFolder ? [group] : [], ["--test", exactly(name)]),
    async load(reader) {
      const suite = await loadSuite(settings, reader);
      if (!remainder) return suite;
      return {
        ...suite,
        findCases: async () => (await suite.findCases()).filter(({ directory }) => remainder.isOwn(resolve(directory))),
      };
    },
  };
}
