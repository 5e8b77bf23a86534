// What confirming and saving findings need of the run and its config.

import type { ExploreConfig } from "../../config/explore.ts";
import type { RunConfig } from "../../config/run-config.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { opaFinder } from "../../runner/load.ts";
import type { Session } from "../../runner/session.ts";
import { loadSources } from "../../suites/load.ts";
import { shellJoin } from "../../util/shell.ts";
import { matchesWildcards } from "../../util/wildcards.ts";
import type { TrialJudge } from "../judge.ts";
import type { FindingsContext } from "./findings.ts";

export function findingsContext(
  config: ExploreConfig,
  session: Session,
  judge: TrialJudge,
  onFinding: FindingsContext["onFinding"],
): FindingsContext {
  const { directory, exceptions, testCommand } = config.explore;
  const { secrets } = session;
  return {
    ...{ judge, directory, onFinding },
    mask: (value) => secrets.hideInFields(value),
    isSafe: (text) => secrets.hideIn(text) === text,
    excuseOf: (id) => exceptions.find(({ finding }) => matchesWildcards(finding, id))?.reason,
    load: (folder) => loadSaved(folder, config, session),
    rerun: (id, namespace) =>
      shellJoin([...testCommand, directory, "--test", id, ...(namespace ? ["--namespace", namespace] : [])]),
  };
}

async function loadSaved(
  folder: string,
  { sources }: RunConfig,
  { signal, secrets, activities }: Session,
): Promise<CaseEntry | undefined> {
  const kuttl = sources.find((source) => source.type === "kuttl");
  const { hooks, templateVars, timeout, timeouts, strict, envLabels, ignoreFiles } = kuttl?.fields ?? {};
  const fields = { testDirs: [folder], hooks, templateVars, timeout, timeouts, strict, envLabels, ignoreFiles };
  const suite = await loadSources(
    [{ type: "kuttl", fields, isExtended: kuttl?.isExtended, runLabels: kuttl?.runLabels }],
    {
      ...{ signal, warn() {}, rerun: () => "" },
      addSecret: (value) => secrets.add(value),
      controllers: activities.map(({ title }) => title),
      findOpa: opaFinder({ signal }),
    },
  );
  return (await suite.findCases())[0];
}
