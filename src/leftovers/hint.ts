import { journalsDirectory } from "../engine/journal/format.ts";
import { journalFiles, readJournal } from "../engine/journal/read.ts";
import { UserError, type Warn } from "../util/errors.ts";
import { count } from "../util/words.ts";

/** What an earlier run left can fail this one, or pass it. */
export function hintAtLeftovers(server: string, warn: Warn): void {
  let left = 0;
  for (const { file } of journalFiles(journalsDirectory).filter(({ isAllKept }) => !isAllKept)) {
    try {
      const journal = readJournal(file);
      if (journal?.life !== "over") continue;
      left += journal
        .left()
        .filter(({ cluster, kept }) => !kept && journal.clusters.get(cluster)?.server === server).length;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      warn(error.message, error.source);
    }
  }
  if (left > 0)
    warn(`earlier runs may have left ${count(left, "object")} in this cluster; "seatrial clean" removes them`);
}
