import type { Overrides } from "../config/overrides.ts";
import { rerunOf } from "./arguments.ts";
import { standsInForChainsaw, standsInForKuttl } from "./exit.ts";
import type { Input } from "./flags/flag.ts";
import { longName } from "./flags/flag.ts";
import type { suiteGroups } from "./flags/groups.ts";

export type SuiteInput = Input<typeof suiteGroups>;

export function overridesOf(input: SuiteInput, rerunWith = input.given): Overrides {
  const { operands: dirs, given, suite, access, cluster, run, monitors, selection, output, chainsaw, kube } = input;
  const chainsawNames = [...new Set(given.flatMap(({ flag }) => (flag?.group === "chainsaw" ? longName(flag) : [])))];
  return {
    ...{ dirs, suite, access, cluster, run, monitors, selection, output, chainsaw, kube, chainsawNames },
    format: standsInForKuttl ? "kuttl" : standsInForChainsaw ? "chainsaw" : undefined,
    rerun: rerunOf("test", rerunWith),
  };
}
