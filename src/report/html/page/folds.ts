// What the reader can open. All of it is a <details>, so the browser's find looks inside, and opens it.
import { type DomChild, h } from "./dom.ts";

// How much of a long list is built ahead, which is how far the browser's find reaches.
const batch = 500;

export function disclosure(summary: DomChild, content: DomChild, isOpen = false): HTMLDetailsElement {
  return h("details", { open: isOpen, "data-open": isOpen }, h("summary", "", summary), h("div", "disclosed", content));
}

/** Draws the first few of a list that may be very long, and more on request. */
export function firstOf<T>(items: readonly T[], max: number, draw: (item: T) => DomChild): DomChild {
  // The button would take as much room as a last item.
  const shown = items.length === max + 1 ? items.length : max;
  return [items.slice(0, shown).map(draw), more(items.slice(shown), draw)];
}

function more<T>(items: readonly T[], draw: (item: T) => DomChild): HTMLElement | false {
  if (items.length === 0) return false;
  const rest = h("div", "rest", items.slice(0, batch).map(draw));
  const summary = h("summary", "", `Show more (${items.length.toLocaleString("en")})`);
  const element = h("details", "more", summary, rest);
  const opened = () => {
    const next = more(items.slice(batch), draw);
    if (next) rest.append(next);
  };
  element.addEventListener("toggle", opened, { once: true });
  // The summary goes away, and would take the focus with it.
  summary.addEventListener("click", () =>
    setTimeout(() => rest.querySelector<HTMLElement>("a, summary, button")?.focus({ preventScroll: true })),
  );
  return element;
}

/** The folds that are not as they began, by their order in the document. */
export function toggledIn(root: Element): number[] {
  return [...root.querySelectorAll("details")].flatMap((one, n) => (one.open === "open" in one.dataset ? [] : n));
}

export const toggledAt = (parameters: URLSearchParams): number[] =>
  parameters.get("open")?.split(".").map(Number) ?? [];

export function restoreFolds(root: Element, toggled: number[]): void {
  const all = root.getElementsByTagName("details");
  for (const n of toggled) {
    const one = all[n];
    if (!one) continue;
    one.open = !("open" in one.dataset);
    // The browser's own event comes too late: a later number may count what this one builds.
    one.dispatchEvent(new Event("toggle"));
  }
}
