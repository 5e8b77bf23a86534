// Which of a suite's cases this run takes, and in what order.
import { UserError } from "../data/errors.ts";
import type { CaseEntry, Suite } from "../plan/plan.ts";
import type { TestFlags } from "./flags.ts";
import { arrangeCases } from "./history/hooks.ts";
import { readLastFailed } from "./last-failed.ts";
import type { Session } from "./session.ts";

export interface Chooser {
  /** Fails if there is nothing to run. Needs no cluster. */
  find(suite: Suite): Promise<CaseEntry[]>;
  batches(suite: Suite, session: Session): AsyncIterable<CaseEntry[]>;
}

/** Call it before the session begins, whose record may replace the one that `--last-failed` reads. */
export async function chooserFor(flags: TestFlags): Promise<Chooser> {
  const hasFailed = flags.lastFailed ? await readLastFailed(flags.record) : undefined;
  const find = async (suite: Suite) => {
    const entries = (await suite.findCases()).filter(hasFailed ?? Boolean);
    if (entries.length > 0 || flags.passWithNoTests) return entries;
    throw new UserError("no case failed in its latest recorded run; pass --pass-with-no-tests to allow that");
  };
  return {
    find,
    async *batches(suite, session) {
      if (flags.watch) yield* (await import("./watch-files.ts")).changingBatches(() => find(suite), session);
      else yield await arrange(await find(suite), flags, session);
    },
  };
}

async function arrange(entries: CaseEntry[], flags: TestFlags, session: Session): Promise<CaseEntry[]> {
  const say = (text: string) => session.emit({ type: "log", kind: "action", text });
  const { run, notRun } = await arrangeCases(
    entries.filter(({ skip }) => !skip),
    flags,
    { warn: session.warn, say },
  );
  return [
    ...run,
    ...notRun.map(({ entry, reason }) => ({ ...entry, skip: reason })),
    ...entries.filter(({ skip }) => skip),
  ];
}
