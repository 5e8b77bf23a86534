// Which of a suite's cases this run takes, and in what order.

import type { Shard } from "../../config/overrides.ts";
import type { RunConfig } from "../../config/run-config.ts";
import type { CaseEntry, Suite } from "../../plan/plan.ts";
import { allowEmpty } from "../../plan/plan.ts";
import { UserError } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import type { Session } from "../session.ts";
import type { ArrangeContext } from "./by-risk.ts";
import { readLastFailed } from "./last-failed.ts";
import { arrangeCases, recordedDurations } from "./order.ts";
import { type Item, splitCases } from "./split.ts";
import { portableId, type TestOrder } from "./test-order.ts";

export interface ChosenCases {
  /** As the files now are, for --watch. */
  find(): Promise<CaseEntry[]>;
  arrange(session: Session): Promise<CaseEntry[]>;
}

export interface CaseSelector {
  /** Finds the cases now, before any cluster is started, unless the set-up may yet write them. */
  prepare(suite: Suite): Promise<ChosenCases>;
  /** For pods to follow. */
  testOrder(entries: CaseEntry[], context: ArrangeContext): Promise<TestOrder>;
}

/** `given` is the order, durations and choice that the machine which submitted this run made. */
type Choice = RunConfig["selection"] & { given?: TestOrder };

const didNotFail = "not run: left out by --last-failed";

export const mayWriteCases = ({ setup }: Suite) => setup.some(({ type }) => type === "command");

/** Call it before the session begins, whose record may replace the one that says what failed last. */
export async function caseSelector({ selection, output }: RunConfig, given?: TestOrder): Promise<CaseSelector> {
  const choice = { ...selection, given };
  const hasFailed = selection.lastFailed ? await readLastFailed(output.record) : () => true;
  const onlyIfFailed = (entry: CaseEntry) => (entry.skip || hasFailed(entry) ? entry : { ...entry, skip: didNotFail });
  const requireAny = (entries: CaseEntry[]) => {
    if (entries.some(hasFailed) || selection.passWithNoTests) return entries;
    throw new UserError(`no case failed in its latest recorded run; ${allowEmpty}`);
  };
  return {
    async prepare(suite) {
      const find = async () => requireAny(await suite.findCases());
      const early = mayWriteCases(suite) ? undefined : await find();
      return {
        find: async () => (await find()).filter(hasFailed),
        async arrange(session) {
          const context = { warn: session.warn, say: session.log };
          const entries = early ?? (await find());
          if (!selection.shard) return arrange(entries.filter(hasFailed), choice, context);
          // Each shard knows of other failures, so those must not bear on the split.
          const all = await timed(await arrange(entries, choice, context), choice);
          return takeShard(all, selection.shard, session).map(onlyIfFailed);
        },
      };
    },
    async testOrder(entries, context) {
      const arranged = await arrange(requireAny(entries).map(onlyIfFailed), choice, context);
      return (await timed(arranged, choice)).map(({ id, durationMs, entry }) => ({ id, durationMs, skip: entry.skip }));
    },
  };
}

async function arrange(entries: CaseEntry[], choice: Choice, context: ArrangeContext): Promise<CaseEntry[]> {
  if (choice.given) return inOrderOf(choice.given, entries);
  const { run, notRun } = await arrangeCases(
    entries.filter(({ skip }) => !skip),
    choice,
    context,
  );
  return [
    ...run,
    ...notRun.map(({ entry, reason }) => ({ ...entry, skip: reason })),
    ...entries.filter(({ skip }) => skip),
  ];
}

/** A case that the order lacks, because the suite's set-up wrote it, starts first. */
function inOrderOf(order: TestOrder, entries: CaseEntry[]): CaseEntry[] {
  const ranks = new Map(order.map(({ id }, rank) => [id, rank]));
  return entries
    .map((entry) => ({ entry, rank: ranks.get(portableId(entry)) ?? -1 }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ entry, rank }) => ({ ...entry, skip: entry.skip ?? order[rank]?.skip }));
}

type Timed = Item & { entry: CaseEntry };

async function timed(entries: CaseEntry[], choice: Choice): Promise<Timed[]> {
  const given = new Map(choice.given?.map(({ id, durationMs }) => [id, durationMs]));
  const recorded = choice.given ? undefined : await recordedDurations(entries, choice);
  return entries.map((entry) => {
    const id = portableId(entry);
    return { entry, id, durationMs: recorded?.get(entry) ?? given.get(id), isSkipped: !!entry.skip };
  });
}

function takeShard(items: Timed[], { index, of }: Shard, session: Session): CaseEntry[] {
  const { shards, fingerprint } = splitCases(items, of);
  const own = shards[index - 1] ?? [];
  const how = items.some(({ durationMs }) => durationMs !== undefined) ? "by recorded duration" : "evenly";
  session.emit({ type: "shard", index, of, split: fingerprint, total: items.length });
  session.log(`shard ${index} of ${of} has ${own.length} of ${count(items.length, "case")}, split ${how}`);
  return own.map(({ entry }) => entry);
}
