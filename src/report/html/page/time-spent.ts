// Where the run's time went.
import type { PageRun, TimeShare } from "../model.ts";
import { type DomChild, h } from "./dom.ts";
import { formatLength } from "./format.ts";
import { link } from "./route.ts";
import { barOf, track } from "./widgets.ts";

const slowestShown = 8;

export function timeSpentView({ time, cases }: PageRun): HTMLElement {
  const slowest = cases
    .flatMap((owner) => owner.attempts.flat().map((step, index) => ({ owner, step, index, ms: step.to - step.from })))
    // Deleting a namespace always takes seconds, so cleanups would crowd out the steps.
    .filter(({ step }) => step.role !== "cleanup")
    .sort((a, b) => b.ms - a.ms)
    .slice(0, slowestShown);
  const rows = slowest.map(({ owner, step, index, ms }) =>
    h(
      "a",
      { class: "timed", href: link("cases", { case: owner.id, step: index }) },
      h("span", "name", owner.name, h("span", "dim", ` ${step.title}`)),
      track([{ ...barOf(step), from: 0, to: ms }], 0, slowest[0]?.ms ?? 0),
      h("span", "length", formatLength(ms)),
    ),
  );
  return h(
    "div",
    "columns",
    h("div", "card padded", breakdown("On the clock", time.clock), breakdown("Summed over the cases", time.cases)),
    rows.length > 0 && h("div", "card padded", h("h3", "", "Slowest steps"), rows),
  );
}

function breakdown(title: string, shares: TimeShare[]): DomChild {
  if (shares.length === 0) return [];
  const total = shares.reduce((sum, { ms }) => sum + ms, 0);
  const parts = shares.map(({ label, ms, kind }) => {
    const part = h("span", { class: `share ${kind}`, title: `${label}: ${formatLength(ms)}` });
    part.style.flexGrow = String((100 * ms) / total);
    return part;
  });
  const legend = shares.map(({ label, ms, kind }) =>
    h(
      "div",
      "legend",
      h("span", `share ${kind}`),
      h("span", "grow", label),
      h("span", "length", formatLength(ms)),
      h("span", "percent", `${Math.round((100 * ms) / total)}%`),
    ),
  );
  return [h("h3", "", title, h("span", "length", formatLength(total))), h("div", "stack", parts), legend];
}
