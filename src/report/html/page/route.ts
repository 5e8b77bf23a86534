// What the page shows is in the address, after the #, so any view can be linked to.

import { type PageCase, type PageStep, stepsAtFault } from "../model.ts";

export type ViewName = "summary" | "cases" | "timeline" | "log";

export type Parameters = Record<string, string | number | undefined>;

export function link(view: ViewName, parameters: Parameters = {}): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#${view}${query ? `?${query}` : ""}`;
}

/** The timeline around a stretch of time. */
export function linkAround({ from, to }: { from: number; to: number }, parameters?: Parameters): string {
  const margin = Math.max((to - from) * 0.1, to > from ? 20 : 1000);
  return link("timeline", { from: Math.floor(from - margin), to: Math.ceil(to + margin), ...parameters });
}

export function linkToStep(one: PageCase, step: PageStep): string {
  return linkAround(step, { case: one.id, attempt: attemptOf(one, step), step: one.attempts.flat().indexOf(step) });
}

/** From 1, for a case that had several. */
export function attemptOf({ attempts }: PageCase, step: PageStep | undefined): number | undefined {
  return (attempts.length > 1 && attempts.findIndex((steps) => step && steps.includes(step)) + 1) || undefined;
}

/** The timeline at the step that failed, or else at the whole case. */
export function linkToCase(one: PageCase): string | undefined {
  const [step] = stepsAtFault(one);
  if (step) return linkToStep(one, step);
  return one.span && linkAround(one.span, { case: one.id, select: "case" });
}

export function currentRoute(): { view: string; parameters: URLSearchParams } {
  const [view = "", ...query] = location.hash.slice(1).split("?");
  return { view, parameters: new URLSearchParams(query.join("?")) };
}

export function numberIn(parameters: URLSearchParams, name: string): number | undefined {
  const number = Number(parameters.get(name) || Number.NaN);
  return Number.isFinite(number) ? number : undefined;
}

export interface PageView {
  element: HTMLElement;
  /** Called once the element is in the document. `isPlaced` says that the address has decided where it is scrolled to. */
  shown?(isPlaced: boolean): void;
  /** What the address must hold to bring the view back, besides its folds and its scroll position. */
  parameters?(): Parameters;
  /** The case that the reader has turned to, which the other views then show too. */
  case?(): number | undefined;
  /** Says whether it took the key. */
  onKey?(event: KeyboardEvent): boolean;
  close?(): void;
}
