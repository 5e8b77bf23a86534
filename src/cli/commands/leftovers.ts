// `clean` and `get`.

import type { AccessOverrides } from "../../config/overrides.ts";
import type { CleanOptions } from "../../leftovers/clean.ts";
import { cleanRuns } from "../../leftovers/clean.ts";
import { listManaged } from "../../leftovers/list.ts";
import { exitCodes, printError } from "../exit.ts";
import { printer } from "../printer.ts";

export async function clean(ids: string[], options: CleanOptions): Promise<number> {
  const outcome = await cleanRuns(ids, options, printer);
  return { clean: exitCodes.passed, left: exitCodes.failed, unreadable: exitCodes.couldNotRun }[outcome];
}

export async function get(what: "objects" | "tests", options: AccessOverrides & { local?: boolean }): Promise<number> {
  try {
    await listManaged(what, options, printer);
    return exitCodes.passed;
  } catch (error) {
    printError(error);
    return exitCodes.failed;
  }
}
