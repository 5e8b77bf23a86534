// What the config and the flags say to the monitors, checked and ready to use.
import type { JsonMap } from "../../data/json.ts";
import type { Kind, Stability } from "../api.ts";

export interface Pattern {
  text: string;
  matches(text: string): boolean;
}

/** Each is the most that is tolerated. Times are in milliseconds. */
export const defaultThresholds = {
  disruption: 1000,
  podWait: 60_000,
  restarts: 3,
  repeatedEvents: 20,
  conditionFlips: 4,
  writes: 30,
  roundTrips: 2,
  leaderless: 10_000,
};

export type Thresholds = typeof defaultThresholds;

export interface Endpoint {
  name: string;
  target: { url: URL; contains?: string; insecure?: boolean } | { namespace: string; service: string };
  /** Time before its first answer does not count. */
  startsDown?: boolean;
  budgetMs?: number;
}

export interface Exception {
  monitor: string;
  reason: string;
  /** By `message`, or by a key of the finding's locator. */
  patterns: [field: string, pattern: Pattern][];
}

export interface UserModule {
  name: string;
  path: string;
  options: JsonMap;
}

/** The namespaces that are watched by name. */
export function namedNamespaces({ namespaces = [], endpoints }: MonitorSettings): string[] {
  return [...namespaces, ...endpoints.flatMap(({ target }) => ("service" in target ? target.namespace : []))];
}

export interface MonitorSettings {
  /** If set, the run waits for the watches at its start and its end. */
  isEnforced: boolean;
  stability: Stability;
  /** The monitors to run. */
  names: string[];
  /** If given, no others are watched besides the cases' own. */
  namespaces?: string[];
  kinds: Kind[];
  /** Nobody else creates objects in the cluster while the run lasts. */
  isExclusive: boolean;
  phaseTimeoutMs: number;
  sampleMs: number;
  thresholds: Thresholds;
  endpoints: Endpoint[];
  logPatterns: Pattern[];
  exceptions: Exception[];
  modules: UserModule[];
}
