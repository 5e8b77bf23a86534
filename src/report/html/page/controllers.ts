// Each controller: whose rights it had, what it watched, and what it asked for.
import type { PageController } from "../model.ts";
import { type DomChild, h } from "./dom.ts";
import { disclosure } from "./folds.ts";
import { formatCount } from "./format.ts";
import { link } from "./route.ts";
import { type Intervals, warningTone } from "./timeline/intervals.ts";
import { table } from "./widgets.ts";

const counted = (number: number, one: string, many = `${one}s`) =>
  `${formatCount(number)} ${number === 1 ? one : many}`;

export function controllerCard(one: PageController, intervals: Intervals): HTMLElement {
  const { name, rights, watches, used, requests } = one;
  const lines = intervals.inLane("log").filter((i) => intervals.label(i) === name);
  const errors = lines.filter((i) => intervals.tone(i) > warningTone).length;
  const forbidden = used.reduce((total, { forbidden }) => total + forbidden.length, 0);
  const facts = h(
    "div",
    "facts",
    h("a", { href: link("log", { controller: name }) }, counted(lines.length, "log entry", "log entries")),
    errors > 0 &&
      h(
        "a",
        { class: "tally error", href: link("log", { controller: name, level: "error" }) },
        counted(errors, "error"),
      ),
    requests.writes > 0 && h("a", { href: link("timeline", { only: "requests" }) }, counted(requests.writes, "write")),
    requests.idle > 0 && h("span", "", `${formatCount(requests.idle)} changed nothing`),
    requests.refused > 0 &&
      h(
        "a",
        { class: "tally warning", href: link("timeline", { only: "requests", q: "refused" }) },
        `${counted(requests.refused, "request")} refused`,
      ),
  );
  const fold = (title: string, heads: string[], rows: DomChild[][], isOpen = false) =>
    rows.length > 0 && disclosure(title, table(heads, rows), isOpen);
  return h(
    "div",
    "card folds",
    h("div", "padded", h("h3", "", name), rights && rightsOf(rights), facts),
    fold(
      `Watches ${counted(new Set(watches.map(({ resource }) => resource)).size, "resource")}`,
      ["Resource", "Where"],
      watches.map(({ resource, scope }) => [resource, scope || "everywhere"]),
    ),
    fold(
      `Asked for ${counted(used.flatMap(({ verbs }) => verbs).length, "permission")}${forbidden > 0 ? `, and lacked ${forbidden}` : ""}`,
      ["Resource", "Verbs"],
      used.map(({ resource, verbs, forbidden }) => [
        resource,
        verbs.map((verb, n) => [
          n > 0 && ", ",
          forbidden.includes(verb) ? h("b", "tally error", `${verb} (forbidden)`) : verb,
        ]),
      ]),
      forbidden > 0,
    ),
    fold(
      `Was granted ${counted(rights?.rules?.length ?? 0, "rule")}`,
      ["Resources", "Verbs", "By"],
      rights?.rules?.map(({ resources, verbs, role, source }) => [
        resources,
        verbs,
        [role, source && h("div", "dim", source)],
      ]) ?? [],
    ),
  );
}

function rightsOf({ user, rules }: NonNullable<PageController["rights"]>): HTMLElement {
  if (rules) return h("p", "text", "Ran as ", h("code", "", user));
  return h("p", "text", `Ran as ${user}, without RBAC rules of its own, so a missing rule would not show.`);
}
