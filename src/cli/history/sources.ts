// What the commands read: the history file, and the checkout around the working directory.
import { existsSync } from "node:fs";
import { defaultHistoryFile } from "../../history/database.ts";
import type { Repository } from "../../history/git.ts";
import type { History } from "../../history/model.ts";
import { readHistory } from "../../history/read.ts";
import { Checkout } from "../../select/checkout/checkout.ts";
import type { Surroundings } from "../../select/project.ts";
import { UserError } from "../../util/errors.ts";
import type { HistoryFlags } from "./register.ts";

const commitsRead = 1000;

export function existingHistory({ history: file = defaultHistoryFile }: HistoryFlags): History {
  if (existsSync(file)) return readHistory(file);
  throw new UserError(
    "there is no history here yet; run `seatrial test` or `seatrial history import`, or name one with --history",
    { file },
  );
}

export async function surroundingsOf(repository: Repository | string): Promise<Surroundings> {
  if (typeof repository === "string") return { commits: [] };
  const [checkout, commits] = await Promise.all([Checkout.of(repository), repository.log(commitsRead)]);
  return { checkout, commits };
}

export const shallowNote =
  "this is a shallow clone, so churn and co-change see few commits; `git fetch --unshallow` gives them all";
