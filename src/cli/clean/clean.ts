// `seatrial clean`: goes through the journals of the runs that have ended.
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { formatQuery } from "../../data/objects.ts";
import { journalName, journalsDirectory } from "../../engine/journal/format.ts";
import { type CleanupOutcome, sweep } from "../../engine/journal/leftovers.ts";
import { type JournalState, journalFiles, readJournal } from "../../engine/journal/read.ts";
import { Screen } from "../../report/screen.ts";
import { oneLine } from "../../report/text.ts";
import { messageOf, reasonOf, UserError } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import { exitCodes, printError } from "../exit.ts";
import { reach } from "./reach.ts";
import type { CleanFlags } from "./register.ts";

interface Found {
  file: string;
  id: string;
  isAllKept: boolean;
  ledger: JournalState;
}

const verbs: Record<CleanupOutcome["outcome"], string> = {
  found: "would delete",
  deleted: "deleted",
  going: "is deleting",
  spared: "spared",
  deferred: "kept for now",
  left: "left",
};

export async function clean(ids: string[], flags: CleanFlags): Promise<number> {
  const files = journalFiles(journalsDirectory);
  const unknown = ids.find((given) => !files.some(({ id }) => given && id.startsWith(given)));
  if (unknown !== undefined) throw new UserError(`${journalsDirectory} has no journal of the run "${unknown}"`);
  const isChosen = ({ id }: { id: string }) => ids.length === 0 || ids.some((given) => id.startsWith(given));
  let hasUnreadable = false;
  const all = files.flatMap((one): Found[] => {
    try {
      const ledger = readJournal(one.file);
      return ledger ? [{ ...one, ledger }] : [];
    } catch (error) {
      if (isChosen(one)) printError(error);
      hasUnreadable ||= isChosen(one);
      return [];
    }
  });
  const cleaning = new Cleaning(all, flags);
  const startOf = ({ ledger }: Found) => ledger.run?.startedAt ?? 0;
  for (const found of all.filter(isChosen).sort((a, b) => startOf(b) - startOf(a))) await cleaning.cleanRun(found);
  const isClean = cleaning.conclude();
  return hasUnreadable ? exitCodes.couldNotRun : isClean ? exitCodes.passed : exitCodes.failed;
}

class Cleaning {
  readonly #all: Found[];
  readonly #flags: CleanFlags;
  readonly #screen = new Screen(process.stdout);
  readonly #counts = { found: 0, deleted: 0, going: 0, spared: 0, deferred: 0, left: 0 };
  #kept = 0;

  constructor(all: Found[], flags: CleanFlags) {
    this.#all = all;
    this.#flags = flags;
  }

  async cleanRun(found: Found): Promise<void> {
    const { file, id, isAllKept, ledger } = found;
    const { kept: takesKept, assumeEnded, dryRun = false, timeout } = this.#flags;
    // A run writes its first line as it makes the file, so this one is about to, or has created nothing.
    if (!ledger.run) return;
    const title = `run ${id} of ${new Date(ledger.run.startedAt).toISOString().slice(0, 19)}Z`;
    const { life } = ledger;
    if (life === "going") return this.#say(`${title} is still going, as process ${ledger.run.pid}`);
    const doomed = ledger.left().filter(({ kept }) => takesKept || (!kept && !isAllKept));
    if (life === "unknown" && !assumeEnded && !isAllKept) {
      this.#counts.left += doomed.length;
      return this.#say(`${title} ran on ${ledger.run.host}; if it has ended, pass --assume-ended`);
    }
    const kept = takesKept ? 0 : ledger.left().filter((one) => one.kept).length;
    this.#kept += kept;
    const leftBefore = this.#counts.left + this.#counts.deferred;
    const others = this.#all.filter((other) => other !== found).flatMap((other) => other.ledger.left());
    const othersUids = new Set(others.flatMap(({ uid }) => uid ?? []));
    const onOutcome = ({ query, outcome, reason }: CleanupOutcome) => {
      this.#counts[outcome]++;
      this.#say(`${verbs[outcome]} ${formatQuery(query)}${reason ? `: ${reason}` : ""}`, "  ");
    };
    for (const known of ledger.clusters.values()) {
      const leftovers = doomed.filter(({ cluster }) => cluster === known.cluster);
      if (leftovers.length === 0) continue;
      this.#say(`${title}, at ${known.server}`);
      try {
        const client = await reach(known, this.#flags);
        await sweep(client, leftovers, { runId: id, othersUids, dryRun, timeoutMs: timeout * 1000, onOutcome });
        client.connection.close();
      } catch (error) {
        this.#counts.left += leftovers.length;
        this.#say(`left ${count(leftovers.length, "object")}: ${messageOf(error)}`, "  ");
        this.#say(`name the cluster with --kubeconfig or --context; if it is no more, delete ${file}`, "  ");
      }
    }
    if (!dryRun && this.#counts.left + this.#counts.deferred === leftBefore) putAway(found, kept > 0);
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
    this.#screen.print([indent + oneLine(text)]);
  }
}

function putAway({ file, id }: Found, hasKept: boolean): void {
  try {
    if (hasKept) renameSync(file, join(journalsDirectory, journalName(id, true)));
    else rmSync(file, { force: true });
  } catch (error) {
    printError(new UserError(`cannot put away this journal: ${reasonOf(error)}`, { file }));
  }
}
