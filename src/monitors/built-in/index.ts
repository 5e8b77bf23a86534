import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { apiDisruption } from "./api-disruption.ts";
import { deprecatedApis } from "./deprecated-apis.ts";
import { endpointDisruption } from "./endpoint-disruption.ts";
import { fightingControllers } from "./fighting-controllers.ts";
import { flappingConditions } from "./flapping-conditions.ts";
import { hotLoops } from "./hot-loops.ts";
import { leaderLeases } from "./leader-leases.ts";
import { leakedObjects } from "./leaked-objects.ts";
import { logPatterns } from "./log-patterns.ts";
import { nodeState } from "./node-state.ts";
import { objectChanges } from "./object-changes.ts";
import { podLifecycle } from "./pod-lifecycle.ts";
import { repeatedEvents } from "./repeated-events.ts";
import { restarts } from "./restarts.ts";

export const builtIns: Record<string, (context: BuiltInContext) => BuiltIn> = {
  "api-disruption": apiDisruption,
  "endpoint-disruption": endpointDisruption,
  "pod-lifecycle": podLifecycle,
  restarts,
  "repeated-events": repeatedEvents,
  "node-state": nodeState,
  "flapping-conditions": flappingConditions,
  "hot-loops": hotLoops,
  "fighting-controllers": fightingControllers,
  "leaked-objects": leakedObjects,
  "deprecated-apis": deprecatedApis,
  "leader-leases": leaderLeases,
  "log-patterns": logPatterns,
  "object-changes": objectChanges,
};

export const builtInMonitors = Object.keys(builtIns);
