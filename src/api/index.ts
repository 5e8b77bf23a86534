// The package's public face. What is exported here keeps working in later releases.
export * from "../console/builder.ts";
export type { Difference, Problem } from "../data/problem.ts";
export type * from "../monitors/api.ts";
export type { CaseStatus, Finding, MonitorResult } from "../record/events.ts";
export type { Source } from "../util/errors.ts";
export * from "./clusters.ts";
export * from "./suite.ts";
