// What the page shows is in the address, after the #, so any view can be linked to.

export type Parameters = Record<string, string | number | undefined>;

export function link(view: "summary" | "cases" | "timeline", parameters: Parameters = {}): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#${view}${query ? `?${query}` : ""}`;
}

/** The timeline around a stretch of time. */
export function linkAround({ from, to }: { from: number; to: number }, parameters?: Parameters): string {
  const margin = Math.max((to - from) * 0.1, to > from ? 20 : 1000);
  return link("timeline", { from: Math.floor(from - margin), to: Math.ceil(to + margin), ...parameters });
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
  /** Called once the element is in the document. */
  shown?(): void;
  /** Says whether it took the key. */
  onKey?(event: KeyboardEvent): boolean;
  close?(): void;
}
