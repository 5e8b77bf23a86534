// Loads a run's sources, whatever their formats, as one suite. Only the formats in use are imported.

import type { CaseEntry, Suite } from "../plan/plan.ts";
import { allowEmpty, noSteps } from "../plan/plan.ts";
import { UserError } from "../util/errors.ts";
import { suiteOfOne } from "./single.ts";
import type { LoadContext, LoadedSuite, SuiteSource } from "./source.ts";

export async function loadSources(sources: SuiteSource[], context: LoadContext): Promise<Suite> {
  const suites = await Promise.all(sources.map((source) => loadSource(source, context)));
  const whyEmpty = suites.find((suite) => suite.whyEmpty)?.whyEmpty;
  return {
    namespace: suites[0]?.namespace,
    // A suite's cleanup deletes only its namespace.
    cleanup: (suites.find(({ namespace }) => namespace) ?? suites.at(-1))?.cleanup,
    setup: suites.flatMap(({ setup }) => setup),
    finally: suites.flatMap((suite) => suite.finally ?? []),
    async findCases() {
      const entries = (await Promise.all(suites.map((suite) => suite.findCases()))).flat();
      if (whyEmpty) requireCases(entries, whyEmpty);
      return entries;
    },
  };
}

async function loadSource(source: SuiteSource, context: LoadContext): Promise<LoadedSuite> {
  switch (source.type) {
    case "kuttl":
      return (await import("./kuttl.ts")).loadKuttl(source, context);
    case "chainsaw":
      return (await import("./chainsaw.ts")).loadChainsaw(source, context);
    case "documents":
      return (await import("./documents.ts")).loadDocuments(source, context);
    case "dialogue":
      return (await import("./dialogue.ts")).loadDialogueSuite(source, context);
    case "command":
      return (await import("./command.ts")).commandSuite(source, context);
    case "one-off": {
      const plan = await (await import("../formats/kuttl/one-off.ts")).loadOneOff(source, context);
      const { role: name, namespace, locations } = source;
      return suiteOfOne({ name, group: name, directory: ".", rerun: context.rerun(locations) }, plan, namespace);
    }
  }
}

function requireCases(entries: CaseEntry[], whyEmpty: () => string): void {
  if (!entries.every(({ skip }) => skip === noSteps || skip?.startsWith("excluded by"))) return;
  const reason = entries.every(({ skip }) => skip === noSteps) ? "no case has a step" : "every case is excluded";
  throw new UserError(`${entries.length > 0 ? reason : whyEmpty()}; ${allowEmpty}`);
}
