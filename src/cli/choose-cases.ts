// Which of a suite's cases this run takes, and in what order.

import { type Item, type Shard, splitCases } from "../distribute/split.ts";
import { portableId, type TestOrder } from "../distribute/test-order.ts";
import type { CaseEntry, Suite } from "../plan/plan.ts";
import { UserError } from "../util/errors.ts";
import { count } from "../util/words.ts";
import type { ShardFlags } from "./distribute/register.ts";
import type { TestFlags } from "./flags.ts";
import { type ArrangeContext, arrangeCases, recordedDurations } from "./history/hooks.ts";
import { readLastFailed } from "./last-failed.ts";
import type { Session } from "./session.ts";

export interface Chooser {
  /** Fails if there is nothing to run. Needs no cluster. */
  find(suite: Suite): Promise<CaseEntry[]>;
  batches(suite: Suite, session: Session): AsyncIterable<CaseEntry[]>;
  /** For pods to follow. */
  lineup(suite: Suite, context: ArrangeContext): Promise<TestOrder>;
}

type Flags = TestFlags & ShardFlags;

const didNotFail = "not run: left out by --last-failed";

let givenLineup: TestOrder | undefined;

/** Has this process take its order, durations and selection from the machine that submitted it. */
export function followLineup(lineup: TestOrder): void {
  givenLineup = lineup;
}

/** Call it before the session begins, whose record may replace the one that `--last-failed` reads. */
export async function chooserFor(flags: Flags): Promise<Chooser> {
  const hasFailed = flags.lastFailed ? await readLastFailed(flags.record) : () => true;
  const onlyIfFailed = (entry: CaseEntry) => (entry.skip || hasFailed(entry) ? entry : { ...entry, skip: didNotFail });
  const findAll = async (suite: Suite) => {
    const entries = await suite.findCases();
    if (entries.some(hasFailed) || flags.passWithNoTests) return entries;
    throw new UserError("no case failed in its latest recorded run; pass --pass-with-no-tests to allow that");
  };
  const find = async (suite: Suite) => (await findAll(suite)).filter(hasFailed);
  return {
    find,
    async *batches(suite, session) {
      const context = {
        warn: session.warn,
        say: (text: string) => session.emit({ type: "log", kind: "action", text }),
      };
      const { shard, watch } = flags;
      if (watch) yield* (await import("./watch-files.ts")).changingBatches(() => find(suite), session);
      else if (!shard) yield await arrange(await find(suite), flags, context);
      else {
        // Each shard knows of other failures, so those must not bear on the split.
        const entries = await arrange(await findAll(suite), flags, context);
        yield takeShard(await timed(entries, flags), shard, session).map(onlyIfFailed);
      }
    },
    async lineup(suite, context) {
      const entries = await arrange((await findAll(suite)).map(onlyIfFailed), flags, context);
      return (await timed(entries, flags)).map(({ id, durationMs, entry }) => ({ id, durationMs, skip: entry.skip }));
    },
  };
}

async function arrange(entries: CaseEntry[], flags: Flags, context: ArrangeContext): Promise<CaseEntry[]> {
  if (givenLineup) return inOrderOf(givenLineup, entries);
  const { run, notRun } = await arrangeCases(
    entries.filter(({ skip }) => !skip),
    flags,
    context,
  );
  return [
    ...run,
    ...notRun.map(({ entry, reason }) => ({ ...entry, skip: reason })),
    ...entries.filter(({ skip }) => skip),
  ];
}

/** A case that the lineup lacks, because the suite's set-up wrote it, starts first. */
function inOrderOf(lineup: TestOrder, entries: CaseEntry[]): CaseEntry[] {
  const ranks = new Map(lineup.map(({ id }, rank) => [id, rank]));
  return entries
    .map((entry) => ({ entry, rank: ranks.get(portableId(entry)) ?? -1 }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ entry, rank }) => ({ ...entry, skip: entry.skip ?? lineup[rank]?.skip }));
}

type Timed = Item & { entry: CaseEntry };

async function timed(entries: CaseEntry[], flags: Flags): Promise<Timed[]> {
  const given = new Map(givenLineup?.map(({ id, durationMs }) => [id, durationMs]));
  const recorded = givenLineup ? undefined : await recordedDurations(entries, flags);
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
  const text = `shard ${index} of ${of} has ${own.length} of ${count(items.length, "case")}, split ${how}`;
  session.emit({ type: "log", kind: "action", text });
  return own.map(({ entry }) => entry);
}
