// What the monitors found.
import { count } from "../../../util/words.ts";
import type { PageFinding, PageMonitor, PageRun } from "../model.ts";
import { type DomChild, h } from "./dom.ts";
import { disclosure, firstOf } from "./folds.ts";
import { formatSpan } from "./format.ts";
import { linkAround } from "./route.ts";
import { caseLink, mark, statuses, worstFirst } from "./widgets.ts";

export interface ListedFinding {
  monitor: PageMonitor;
  finding: PageFinding;
  /** Its place among all the run's findings, which is its place in their lane too. */
  number: number;
}

/** Excused findings come last. */
export function findingsOf(run: PageRun): ListedFinding[] {
  return run.monitors
    .flatMap((monitor) => monitor.findings.map((finding) => ({ monitor, finding })))
    .map((found, number) => ({ ...found, number }))
    .sort((a, b) => Number(!!a.finding.excused) - Number(!!b.finding.excused));
}

/** Those about the case's own objects, and those of no case that came while it ran. */
export function findingsOfCase(found: ListedFinding[], id: number): { own: ListedFinding[]; general: ListedFinding[] } {
  return {
    own: found.filter(({ finding }) => finding.owner === id),
    general: found.filter(({ finding }) => finding.owner === undefined && finding.cases.includes(id)),
  };
}

export function findingList(run: PageRun, found: ListedFinding[]): HTMLElement {
  const cases = new Map(run.cases.map((one) => [one.id, one]));
  const draw = ({ monitor, finding, number }: ListedFinding) => {
    const running = finding.cases.flatMap((id) => cases.get(id) ?? []);
    const status = finding.excused ? "skipped" : monitor.status === "failed" ? "failed" : "flaky";
    const force = monitor.enforced === undefined ? "not judged" : monitor.enforced ? "enforced" : "not enforced";
    const owner = cases.get(finding.owner ?? -1);
    return h(
      "div",
      "item finding",
      mark(status),
      h(
        "div",
        "grow",
        h("div", "text", finding.message),
        finding.excused && h("div", "text dim", `Excused: ${finding.excused}`),
        h(
          "div",
          "facts",
          h("span", "", `${monitor.monitor}: ${monitor.heading}`),
          h("span", "tag", finding.excused ? "excused" : force),
          h("a", { href: linkAround(finding, { finding: number }) }, formatSpan(finding.from, finding.to)),
          owner
            ? h("span", "", "in ", caseLink(owner))
            : running.length > 0 && [h("span", "", "during"), firstOf(running, 8, caseLink)],
        ),
      ),
    );
  };
  return h("div", "card list", firstOf(found, 8, draw));
}

/** The monitor itself failed, so it has no findings. */
export const isBroken = ({ status, findings }: PageMonitor): boolean => status === "failed" && findings.length === 0;

export function monitorRows(monitors: PageMonitor[]): HTMLElement {
  const draw = ({ monitor, heading, status, reason, findings }: PageMonitor) =>
    h(
      "div",
      "item",
      mark(status),
      h("div", "grow text", heading, reason && h("div", "dim", reason)),
      findings.length > 0 && h("span", "dim", count(findings.length, "finding")),
      h("code", "dim", monitor),
    );
  return h("div", "card list", worstFirst(monitors).map(draw));
}

export function monitorList(monitors: PageMonitor[]): DomChild {
  const tally = statuses.flatMap((status) => {
    const number = monitors.filter((one) => one.status === status).length;
    return number > 0 ? `${number} ${status}` : [];
  });
  return h("div", "card folds", disclosure(tally.join(", "), monitorRows(monitors)));
}
