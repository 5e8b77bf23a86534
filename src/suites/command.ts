// `monitor -- CMD…`: the command is the run's one case.

import { basename } from "node:path";
import type { Suite } from "../plan/plan.ts";
import { shellJoin } from "../util/shell.ts";
import { caseOfOne, suiteOfOne } from "./single.ts";
import type { CommandSource, LoadContext } from "./source.ts";

export function commandSuite({ argv, setsKubeconfig }: CommandSource, { onExit }: LoadContext): Suite {
  const name = basename(argv[0] ?? "");
  // Its arguments stay out of the record, as they may hold a password.
  const rerun = `seatrial monitor -- ${shellJoin(argv.slice(0, 1))}${argv.length > 1 ? " …" : ""}`;
  const plan = caseOfOne(name, {
    type: "foreground",
    argv,
    setsKubeconfig,
    onExit,
    timeoutMs: Infinity,
    onFailure: "stop",
  });
  return suiteOfOne({ name, group: "command", directory: ".", rerun }, plan);
}
