// The suites of one run, whatever their formats, as one.

import type { Reader } from "../formats/common/files.ts";
import type { Controller } from "../plan/controllers.ts";
import type { CaseEntry, Suite } from "../plan/plan.ts";
import { noSteps } from "../plan/plan.ts";
import type { ReportOptions } from "../report/files.ts";
import { UserError, type Warn } from "../util/errors.ts";
import type { Argument } from "./arguments.ts";
import { type ClusterChoice, choiceFrom } from "./cluster-choice.ts";
import type { TestFlags } from "./flags.ts";
import { sharesOf } from "./formats.ts";
import type { MonitorConfig } from "./monitors/settings.ts";
import { type ReportConfig, reportOptions } from "./report-options.ts";

/** What one format brings to a run. */
export interface Share {
  name?: string;
  choice?: ClusterChoice;
  controllers?: Controller[];
  monitorConfig?: MonitorConfig;
  reportConfig?: ReportConfig;
  reportFiles?: ReportOptions["files"];
  parallel?: number;
  retries?: number;
  repeat?: number;
  failFast?: boolean;
  maxTimeMs?: number;
  /** That the user chose for all cases. */
  namespace?: string;
  /** Values to keep out of all output. */
  secrets: string[];
  load(reader: Reader): Promise<Suite>;
  rerun(entry: CaseEntry, given: Argument[]): string;
  /** For a format whose suite does not itself refuse to be empty. */
  whyEmpty?(): string;
}

export async function suitesFrom(operands: string[], flags: TestFlags, warn: Warn) {
  const shares = await sharesOf(operands, flags, warn);
  const first = <Key extends keyof Share>(key: Key) => shares.find((share) => share[key] !== undefined)?.[key];
  const reports = reportOptions(flags, warn, first("reportConfig"));
  const files = first("reportFiles") ?? {};
  // By what survives a copy of the entry.
  const owners = new Map<string, Share>();
  return {
    name: first("name") ?? "",
    choice: first("choice") ?? choiceFrom(flags),
    controllers: first("controllers") ?? [],
    monitorConfig: first("monitorConfig"),
    reports: {
      ...reports,
      files,
      formats: [...new Set([...reports.formats, ...(Object.keys(files) as ReportOptions["formats"])])],
    },
    retries: first("retries") ?? flags.retries,
    repeat: flags.repeat ?? first("repeat"),
    failFast: shares.some(({ failFast }) => failFast),
    maxTimeMs: first("maxTimeMs") ?? flags.maxTime,
    namespace: first("namespace") || undefined,
    secrets: shares.flatMap(({ secrets }) => secrets),
    rerun: (entry: CaseEntry, given: Argument[]) => owners.get(entry.directory)?.rerun(entry, given) ?? "",
    async load(reader: Reader): Promise<Suite> {
      const suites = await Promise.all(shares.map((share) => share.load(reader)));
      const findCases = async () => {
        const found = await Promise.all(suites.map((suite) => suite.findCases()));
        for (const [i, share] of shares.entries())
          for (const { directory } of found[i] ?? []) owners.set(directory, share);
        const whyEmpty = first("whyEmpty");
        if (whyEmpty && !flags.passWithNoTests) requireCases(found.flat(), whyEmpty);
        return found.flat();
      };
      return { ...joined(suites, shares), findCases };
    },
  };
}

function requireCases(entries: CaseEntry[], whyEmpty: () => string): void {
  if (!entries.every(({ skip }) => skip === noSteps || skip?.startsWith("excluded by"))) return;
  const reason = entries.every(({ skip }) => skip === noSteps) ? "no case has a step" : "every case is excluded";
  throw new UserError(`${entries.length > 0 ? reason : whyEmpty()}; pass --pass-with-no-tests to allow that`);
}

function joined(suites: Suite[], shares: Share[]): Omit<Suite, "findCases"> {
  const asked = shares.flatMap(({ parallel }) => parallel || []);
  return {
    name: suites[0]?.name ?? "",
    parallel: Math.min(...(asked.length > 0 ? asked : suites.map(({ parallel }) => parallel))),
    namespace: suites[0]?.namespace,
    // A suite's cleanup deletes only its namespace.
    cleanup: (suites.find(({ namespace }) => namespace) ?? suites.at(-1))?.cleanup,
    setup: suites.flatMap(({ setup }) => setup),
    finally: suites.flatMap((suite) => suite.finally ?? []),
  };
}
