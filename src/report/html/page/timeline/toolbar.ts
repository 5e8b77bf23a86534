// The controls above the timeline.
import { capitalized } from "../../../../util/words.ts";
import type { PageCase } from "../../model.ts";
import { h } from "../dom.ts";
import { formatCount } from "../format.ts";
import { caseChooser } from "../widgets.ts";
import type { Filter, Layout } from "./layout.ts";
import { laneColour } from "./palette.ts";

export interface ToolbarActions {
  filtered(): void;
  caseChosen(): void;
  zoom(factor: number): void;
  fit(): void;
}

export function toggle(set: Set<string>, member: string): void {
  if (!set.delete(member)) set.add(member);
}

export class Toolbar {
  readonly element: HTMLElement;
  readonly #filter: Filter;
  readonly #chips: Map<string, { chip: HTMLElement; number: HTMLElement }>;
  readonly #problems: HTMLElement;

  /** The controls change `filter` in place. */
  constructor(filter: Filter, lanes: string[], cases: PageCase[], actions: ToolbarActions) {
    const changing = (change: () => void) => () => {
      change();
      actions.filtered();
    };
    const search: HTMLInputElement = h("input", {
      ...{ type: "search", value: filter.query, "aria-label": "Filter intervals" },
      placeholder: "Filter by name, field or message; -word leaves out",
      input: changing(() => (filter.query = search.value)),
    });
    const chooser = caseChooser(cases, filter.case, () => {
      filter.case = chooser.get();
      actions.caseChosen();
    });
    this.#filter = filter;
    this.#problems = h(
      "button",
      { click: changing(() => (filter.onlyProblems = !filter.onlyProblems)) },
      "Only problems",
    );
    this.#chips = new Map(
      lanes.map((lane) => {
        const [dot, number] = [h("span", "dot"), h("span", "dim")];
        dot.style.background = laneColour(lane);
        const click = changing(() => toggle(filter.hidden, lane));
        return [lane, { chip: h("button", { class: "chip", click }, dot, capitalized(lane), " ", number), number }];
      }),
    );
    this.element = h(
      "div",
      "toolbar",
      h(
        "div",
        "controls",
        search,
        chooser.element,
        this.#problems,
        h(
          "span",
          "zooming",
          h("button", { click: () => actions.zoom(2), "aria-label": "Zoom out" }, "−"),
          h("button", { click: () => actions.zoom(0.5), "aria-label": "Zoom in" }, "+"),
          h("button", { click: actions.fit }, "Whole run"),
        ),
      ),
      h(
        "div",
        { class: "chips", role: "group", "aria-label": "Lanes" },
        [...this.#chips.values()].map(({ chip }) => chip),
      ),
    );
  }

  update({ counts }: Layout): void {
    this.#problems.ariaPressed = String(this.#filter.onlyProblems);
    for (const [lane, { chip, number }] of this.#chips) {
      chip.ariaPressed = String(!this.#filter.hidden.has(lane));
      number.textContent = formatCount(counts.get(lane) ?? 0);
    }
  }
}
