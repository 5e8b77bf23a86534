// The monitors' results as the page shows them.
import type { Finding, Interval } from "../../record/events.ts";
import type { RunState } from "../../record/run-state.ts";
import { groupBy } from "../../util/collections.ts";
import { headingOf } from "../monitors.ts";
import { sinceStart } from "./cases.ts";
import type { PageCase, PageFinding, PageMonitor } from "./model.ts";
import type { Owners } from "./owners.ts";
import { formatLocator } from "./timeline.ts";

/** `unsettled` are the findings of monitors that gave no verdict, since their run was killed. */
export function pageMonitors(run: RunState, unsettled: Interval[], cases: PageCase[], owners: Owners): PageMonitor[] {
  const pageFinding = ({ message, locator, excused, ...finding }: Finding): PageFinding => {
    const [from, to] = [sinceStart(run, finding.from), sinceStart(run, finding.to)];
    const owner = owners.of({ from, locator }) ?? (locator?.namespace ? undefined : owners.namedIn(message, { from }));
    return { message, from, to, excused, owner, cases: finding.cases, locator: formatLocator(locator) };
  };
  // That a monitor itself ran is worth a row only if it did not, or if nothing else speaks for it.
  const results = run.monitorResults.filter(
    (result) =>
      result.name !== "runs without error" ||
      result.status === "failed" ||
      (result.status === "skipped" &&
        !run.monitorResults.some((one) => one !== result && one.monitor === result.monitor)),
  );
  const judged = results.map((result): PageMonitor => {
    const { monitor, status, enforced = false, reason, findings } = result;
    return { monitor, heading: headingOf(result), status, enforced, reason, findings: findings.map(pageFinding) };
  });
  const unjudged = [...groupBy(unsettled, ({ subject }) => subject)].map(([monitor, announced]): PageMonitor => {
    // A finding that goes on is announced again, with higher counts.
    const key = ({ from, locator, message }: Interval) =>
      JSON.stringify([from, locator, message.replace(/[\d.]+( m?s)?/g, "")]);
    const findings = [...new Map(announced.map((one) => [key(one), one])).values()].map((one) => {
      const excused = one.excused ?? (one.level === "info" ? "the record does not say why" : undefined);
      const finding = pageFinding({ ...one, excused, cases: [] });
      const running = cases.filter(({ span }) => span && span.from <= finding.to && finding.from <= span.to);
      return { ...finding, cases: running.map(({ id }) => id) };
    });
    const has = (level: string) => announced.some((one) => one.level === level);
    const status = has("error") ? "failed" : has("warning") ? "flaky" : "skipped";
    return { monitor, heading: "found before the record ends", status, findings };
  });
  return [...judged, ...unjudged];
}
