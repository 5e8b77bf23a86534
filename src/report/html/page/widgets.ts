// Small things that several views show.
import type { PageCase, PageLog, PageStep, PageWarning, Status } from "../model.ts";
import { type DomChild, h } from "./dom.ts";
import { choicesOf, type Focus } from "./focus.ts";
import { firstOf } from "./folds.ts";
import { formatCount, formatOffset } from "./format.ts";
import { link } from "./route.ts";

const signs: Record<Status, string> = { failed: "✕", interrupted: "!", flaky: "~", passed: "✓", skipped: "–" };

/** Worst first. */
export const statuses = Object.keys(signs) as Status[];

export const worstFirst = <T extends { status: Status }>(items: readonly T[]): T[] =>
  items.toSorted((a, b) => statuses.indexOf(a.status) - statuses.indexOf(b.status));

export function mark(status: Status): HTMLElement {
  return h("span", { class: `mark ${status}`, role: "img", "aria-label": status, title: status }, signs[status]);
}

export function caseLink({ id, name }: PageCase): HTMLElement {
  return h("a", { href: link("cases", { case: id }) }, name);
}

/** A track with bars on it, placed by their share of `from` to `to`. */
export function track(bars: { from: number; to: number; kind: string }[], from: number, to: number): HTMLElement {
  const percent = (ms: number) => `${(100 * ms) / (to - from || 1)}%`;
  const placed = bars.map((one) => {
    const bar = h("span", `bar ${one.kind}`);
    Object.assign(bar.style, { left: percent(one.from - from), width: percent(one.to - one.from) });
    return bar;
  });
  return h("span", { class: "track", "aria-hidden": "true" }, placed);
}

export const barOf = ({ from, to, status, role }: PageStep) => ({
  ...{ from, to },
  kind: status === "passed" && role !== "step" ? "skipped" : status,
});

export function command(text: string): HTMLElement {
  const code = h("code", "", text);
  const copy = async () => {
    // The text is selected first, so that the user can copy it where there is no clipboard API, as over plain HTTP.
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  };
  const button = h("button", { click: copy }, "Copy");
  return h("div", "command", h("span", "dim", "Rerun"), code, button);
}

export function warningList(
  warnings: PageWarning[],
  about: (warning: PageWarning) => DomChild = () => [],
): HTMLElement {
  const draw = (warning: PageWarning) =>
    h(
      "div",
      "item",
      h("div", "text", warning.source && h("code", "source", warning.source), warning.message),
      about(warning),
    );
  return h("div", "card list warnings", firstOf(warnings, 10, draw));
}

export function ownLog({ entries, dropped }: PageLog): HTMLElement {
  const draw = ({ at, kind, text }: PageLog["entries"][number]) =>
    h("div", `entry ${kind}`, h("time", "", formatOffset(at)), h("span", "", text));
  const cut = dropped > 0 && h("p", "dim", `${formatCount(dropped)} earlier entries are in the record.`);
  return h("div", "card log", cut, firstOf(entries, 1000, draw));
}

// Long enough that a search of a large log does not run for each letter.
const typingMs = 120;

export function searchField(label: string, value: string | null, changed: () => void): HTMLInputElement {
  let timer = 0;
  const input = () => {
    clearTimeout(timer);
    timer = setTimeout(changed, typingMs);
  };
  return h("input", { type: "search", placeholder: label, "aria-label": label, value: value ?? "", input });
}

/** Its value is empty for `all`. */
export function chooser(
  label: string,
  all: string,
  options: [value: string, text: string][],
  value: string | null,
  change: () => void,
): HTMLSelectElement {
  const listed = options.map(([own, text]) => h("option", { value: own, selected: own === value }, text));
  return h("select", { "aria-label": label, change }, h("option", { value: "" }, all), listed);
}

/** `get` gives nothing while all cases are chosen. */
export function caseChooser(cases: PageCase[], chosen: Focus | undefined, change: () => void) {
  const keyOf = ({ id, attempt }: Focus) => `${id} ${attempt ?? ""}`;
  const choices = choicesOf(cases);
  const options = choices.map((one): [string, string] => [
    keyOf(one),
    one.attempt ? `${one.name}, attempt ${one.attempt}` : one.name,
  ]);
  const element = chooser("Case", "All cases", options, chosen ? keyOf(chosen) : null, change);
  return { element: choices.length > 0 && element, get: () => choices.find((one) => keyOf(one) === element.value) };
}

export function table(heads: string[], rows: DomChild[][], kind = ""): HTMLElement {
  const row = (tag: "th" | "td", cells: DomChild[]) =>
    h(
      "tr",
      "",
      cells.map((cell) => h(tag, "", cell)),
    );
  return h(
    "table",
    kind,
    h("thead", "", row("th", heads)),
    h(
      "tbody",
      "",
      rows.map((cells) => row("td", cells)),
    ),
  );
}
