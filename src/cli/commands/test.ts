import { exactly } from "../../formats/kuttl/name-filter.ts";
import { loadSuite } from "../../formats/kuttl/suite.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { sensitiveName } from "../../record/secrets.ts";
import type { Argument } from "../arguments.ts";
import { runOnCluster } from "../connect.ts";
import type { TestFlags } from "../flags.ts";
import { reportOptions } from "../report-options.ts";
import { rerunCommand } from "../rerun.ts";
import { EarlyWarnings, Session } from "../session.ts";
import { settingsFrom } from "../settings.ts";
import { startCluster } from "../start-cluster.ts";

export async function test(directories: string[], flags: TestFlags, given: Argument[]): Promise<number> {
  const early = new EarlyWarnings();
  const settings = settingsFrom(directories, flags, early.warn);
  const { fields } = settings;
  const session = new Session(fields.metadata?.name ?? "", flags, reportOptions(flags, early.warn, settings), early);
  for (const [name, value] of Object.entries(settings.templateVars)) {
    if (sensitiveName.test(name) && typeof value === "string") session.secrets.add(value);
  }
  const needsFolder = directories.length > 0 || fields.testDirs?.length !== 1;
  const rerun = ({ group, name }: CaseEntry) =>
    rerunCommand("test", given, needsFolder ? [group] : [], ["--test", exactly(name)]);

  return session.run(async () => {
    const suite = await loadSuite(settings, session);
    const local = await startCluster(fields, flags, session);
    try {
      return await runOnCluster(suite, session, { flags, local, rerunCommand: rerun });
    } finally {
      await local?.stop();
      if (local?.howToStop)
        session.tell(`the cluster is kept: KUBECONFIG=${local.kubeconfig}\nto remove it: ${local.howToStop}`);
    }
  });
}
