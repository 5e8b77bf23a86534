// What the suite left untried: fields, enum values and rights.
import { capitalized, count } from "../../../util/words.ts";
import type { PageCoverage } from "../model.ts";
import { type DomChild, h, section } from "./dom.ts";
import { disclosure, firstOf } from "./folds.ts";
import { block } from "./problems.ts";
import { table } from "./widgets.ts";

const tried = (was: boolean | undefined) =>
  was === false ? h("b", "tally warning", "no") : h("span", "dim", was ? "yes" : "n/a");

export function coverageSection({ cases, caveats, kinds, controllers, go }: PageCoverage): HTMLElement {
  return section(
    `Coverage of ${count(cases, "case")}`,
    caveats.map((text) => h("p", "notice", capitalized(text))),
    firstOf(kinds, 8, kindCard),
    controllers.map(rightsCard),
    go &&
      card(
        "Go code",
        go.figures,
        undefined,
        disclosure(count(go.packages.length, "package"), table(["Package", "Coverage"], go.packages)),
      ),
  );
}

function card(title: string, figures: string, caveat: string | undefined, ...folds: DomChild[]): HTMLElement {
  const head = h(
    "div",
    "padded",
    h("h3", "", title),
    h("p", "", capitalized(figures)),
    caveat && h("p", "notice", capitalized(caveat)),
  );
  return h("div", "card folds", head, folds);
}

function kindCard({ title, figures, spec, status }: PageCoverage["kinds"][number]): HTMLElement {
  const specRows = spec.map(({ path, set, changed, removed, unsetValues }) => [
    [h("code", "", path), unsetValues.length > 0 && h("div", "notice", `never set to ${unsetValues.join(", ")}`)],
    ...[set, changed, removed].map(tried),
  ]);
  const statusRows = status.map(({ path, asserted }) => [h("code", "", path), tried(asserted)]);
  return card(
    title,
    figures,
    undefined,
    spec.length > 0 &&
      disclosure(count(spec.length, "spec field"), table(["Field", "Set", "Changed", "Removed"], specRows, "ticks")),
    status.length > 0 &&
      disclosure(count(status.length, "status field"), table(["Field", "Asserted"], statusRows, "ticks")),
  );
}

function rightsCard({ name, figures, caveat, unused, least }: PageCoverage["controllers"][number]): HTMLElement {
  const rows = unused.map(({ resource, verbs, role, source }) => [
    resource,
    verbs,
    [role, source && h("div", "dim", source)],
  ]);
  const advice =
    "They serve only what these cases made the controller do. Before you drop a right, ask whether a case is missing.";
  return card(
    `Rights of ${name}`,
    figures,
    caveat,
    rows.length > 0 && disclosure("Granted and never used", table(["Resource", "Verbs", "By"], rows)),
    least &&
      disclosure(
        "The least rights that would have served",
        h("div", "padded", h("p", "dim", advice), block(least.roles), block(least.markers)),
      ),
  );
}
