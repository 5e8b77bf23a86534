// `seatrial clean`: goes through the journals of the runs that have ended.

import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { AccessOverrides } from "../config/overrides.ts";
import { formatQuery } from "../data/objects.ts";
import { journalName, journalsDirectory } from "../engine/journal/format.ts";
import { type CleanupOutcome, sweep } from "../engine/journal/leftovers.ts";
import { type JournalState, journalFiles, readJournal } from "../engine/journal/read.ts";
import { messageOf, reasonOf, UserError } from "../util/errors.ts";
import type { Printer } from "../util/printer.ts";
import { count } from "../util/words.ts";
import { reach } from "./reach.ts";

interface Found {
  file: string;
  id: string;
  isAllKept: boolean;
  journal: JournalState;
}

const verbs: Record<CleanupOutcome["outcome"], string> = {
  found: "would delete",
  deleted: "deleted",
  going: "is deleting",
  spared: "spared",
  deferred: "kept for now",
  left: "left",
};

export interface CleanOptions extends AccessOverrides {
  dryRun?: boolean;
  /** Also what was kept on purpose. */
  kept?: boolean;
  assumeEnded?: boolean;
  /** In seconds. */
  timeout?: number;
}

export async function cleanRuns(ids: string[], options: CleanOptions, printer: Printer) {
  const files = journalFiles(journalsDirectory);
  const unknown = ids.find((given) => !files.some(({ id }) => given && id.startsWith(given)));
  if (unknown !== undefined) throw new UserError(`${journalsDirectory} has no journal of the run "${unknown}"`);
  const isChosen = ({ id }: { id: string }) => ids.length === 0 || ids.some((given) => id.startsWith(given));
  let hasUnreadable = false;
  const all = files.flatMap((one): Found[] => {
    try {
      const journal = readJournal(one.file);
      return journal ? [{ ...one, journal }] : [];
    } catch (error) {
      if (isChosen(one)) printer.error(error);
      hasUnreadable ||= isChosen(one);
      return [];
    }
  });
  const cleaning = new Cleaning(all, options, printer);
  const startOf = ({ journal }: Found) => journal.run?.startedAt ?? 0;
  for (const found of all.filter(isChosen).sort((a, b) => startOf(b) - startOf(a))) await cleaning.cleanRun(found);
  const isClean = cleaning.conclude();
  return hasUnreadable ? "unreadable" : isClean ? "clean" : "left";
}

class Cleaning {
  readonly #counts = { found: 0, deleted: 0, going: 0, spared: 0, deferred: 0, left: 0 };
  #kept = 0;

  constructor(
    private readonly all: Found[],
    private readonly options: CleanOptions,
    private readonly printer: Printer,
  ) {}

  async cleanRun(found: Found): Promise<void> {
    const { file, id, isAllKept, journal } = found;
    const { kept: takesKept, assumeEnded, dryRun = false, timeout = 120 } = this.options;
    // A run writes its first line as it makes the file, so this one is about to, or has created nothing.
    if (!journal.run) return;
    const title = `run ${id} of ${new Date(journal.run.startedAt).toISOString().slice(0, 19)}Z`;
    const { life } = journal;
    if (life === "going") return this.#say(`${title} is still going, as process ${journal.run.pid}`);
    const doomed = journal.left().filter(({ kept }) => takesKept || (!kept && !isAllKept));
    if (life === "unknown" && !assumeEnded && !isAllKept) {
      this.#counts.left += doomed.length;
      return this.#say(`${title} ran on ${journal.run.host}; if it has ended, pass --assume-ended`);
    }
    const kept = takesKept ? 0 : journal.left().filter((one) => one.kept).length;
    this.#kept += kept;
    const leftBefore = this.#counts.left + this.#counts.deferred;
    const others = this.all.filter((other) => other !== found).flatMap((other) => other.journal.left());
    const othersUids = new Set(others.flatMap(({ uid }) => uid ?? []));
    const onOutcome = ({ query, outcome, reason }: CleanupOutcome) => {
      this.#counts[outcome]++;
      this.#say(`${verbs[outcome]} ${formatQuery(query)}${reason ? `: ${reason}` : ""}`, "  ");
    };
    for (const known of journal.clusters.values()) {
      const leftovers = doomed.filter(({ cluster }) => cluster === known.cluster);
      if (leftovers.length === 0) continue;
      this.#say(`${title}, at ${known.server}`);
      try {
        const client = await reach(known, this.options, this.printer.warn);
        await sweep(client, leftovers, { runId: id, othersUids, dryRun, timeoutMs: timeout * 1000, onOutcome });
        client.connection.close();
      } catch (error) {
        this.#counts.left += leftovers.length;
        this.#say(`left ${count(leftovers.length, "object")}: ${messageOf(error)}`, "  ");
        this.#say(`name the cluster with --kubeconfig or --context; if it is no more, delete ${file}`, "  ");
      }
    }
    if (!dryRun && this.#counts.left + this.#counts.deferred === leftBefore) putAway(found, kept > 0, this.printer);
  }

  /** Says whether all is gone that was to go. */
  conclude(): boolean {
    const { found, deleted, going, spared, deferred, left } = this.#counts;
    const tally = { "to delete": found, deleted, going, spared, "in use": deferred, left };
    const parts = Object.entries(tally).flatMap(([what, number]) => (number > 0 ? `${number} ${what}` : []));
    this.#say(parts.join(", ") || "nothing to clean");
    if (this.#kept > 0) this.#say(`runs kept ${count(this.#kept, "object")} on purpose; --kept removes those too`);
    return left === 0;
  }

  #say(text: string, indent = ""): void {
    this.printer.print([indent + text]);
  }
}

function putAway({ file, id }: Found, hasKept: boolean, printer: Printer): void {
  try {
    if (hasKept) renameSync(file, join(journalsDirectory, journalName(id, true)));
    else rmSync(file, { force: true });
  } catch (error) {
    printer.error(new UserError(`cannot put away this journal: ${reasonOf(error)}`, { file }));
  }
}
