// One monitor's findings, from their first report to the verdicts of its checks.

import type { Finding, Interval, MonitorResult } from "../../record/events.ts";
import { now } from "../../util/clock.ts";
import { count } from "../../util/words.ts";
import type { Observation } from "../api.ts";
import type { CaseLog } from "./cases.ts";

type Severity = "major" | "minor" | "excused";

interface Entry extends Omit<Finding, "cases"> {
  check: string;
  severity: Severity;
  /** How many cases had started when it was last announced. */
  announcedAtCase: number;
}

// For each severity of each check, so that excused findings cannot crowd out one that counts.
const maxKept = 100;

export class FindingLog {
  readonly #entries = new Map<string, Entry>();
  readonly #overflowing = new Set<string>();
  #unnamed = 0;

  constructor(
    private readonly monitor: string,
    private readonly cases: CaseLog,
    private readonly excuse: (finding: Omit<Finding, "cases">) => string | undefined,
    private readonly announce: (interval: Interval) => void,
  ) {}

  add(check: string, observation: Observation): void {
    const { message, locator, isMinor, from: start = now(), to = start } = observation;
    const name = `${check} ${observation.key ?? `#${this.#unnamed++}`}`;
    // A finding that continues after its excuse has expired is kept as a separate finding.
    const excused = this.excuse({ message, locator, from: start, to });
    const key = `${excused !== undefined} ${name}`;
    const earlier = this.#entries.get(key);
    const from = earlier?.from ?? start;
    const isMajor = !isMinor || earlier?.severity === "major";
    const severity = excused !== undefined ? "excused" : isMajor ? "major" : "minor";
    if (earlier?.severity !== severity) {
      const alike = [...this.#entries.values()].filter((one) => one.check === check && one.severity === severity);
      if (alike.length >= maxKept) return void this.#overflowing.add(check);
    }
    // An ongoing finding is announced again for cases that have started since, because it overlaps them too.
    const announcedAtCase = this.cases.attempts.length;
    if (earlier?.severity !== severity || earlier.announcedAtCase !== announcedAtCase) {
      const level = ({ major: "error", minor: "warning", excused: "info" } as const)[severity];
      this.announce({ lane: "findings", subject: this.monitor, from, to, level, message, locator, excused });
    }
    const finding = { message, from, to: Math.max(from, to), locator, excused };
    this.#entries.set(key, { ...finding, check, severity, announcedAtCase });
  }

  /** `inconclusive` says why the check cannot pass even without findings. */
  verdict(check: string, inconclusive: string | undefined): MonitorResult {
    const entries = [...this.#entries.values()].filter((one) => one.check === check).sort((a, b) => a.from - b.from);
    const has = (severity: Severity) => entries.some((one) => one.severity === severity);
    const status = has("major") ? "failed" : has("minor") ? "flaky" : inconclusive ? "skipped" : "passed";
    const overflow = this.#overflowing.has(check)
      ? `there are more than the ${count(entries.length, "finding")} listed`
      : undefined;
    return {
      monitor: this.monitor,
      name: check,
      status,
      reason: status === "skipped" ? inconclusive : overflow,
      findings: entries.map(({ message, from, to, locator, excused }) => {
        return { message, from, to, locator, cases: this.cases.during(from, to, locator?.namespace), excused };
      }),
    };
  }
}
