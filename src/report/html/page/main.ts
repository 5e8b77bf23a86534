// The page's entry: reads the run, and shows the view that the address names.
import type { PageRun } from "../model.ts";
import { casesView } from "./cases.ts";
import { fill, h, isShortcut } from "./dom.ts";
import { logView } from "./log.ts";
import { Place } from "./place.ts";
import { currentRoute, link, linkToCase, type PageView, type ViewName } from "./route.ts";
import { banner, helpDialog, restoreTheme, toggleTheme } from "./shell.ts";
import { summaryView } from "./summary.ts";
import { Intervals } from "./timeline/intervals.ts";
import { TimelineView } from "./timeline/view.ts";

async function readRun(): Promise<PageRun> {
  const { type, text } = document.getElementById("run") as HTMLScriptElement;
  if (type === "application/json") return JSON.parse(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"))).json();
}

const views: Record<ViewName, (run: PageRun, intervals: Intervals, parameters: URLSearchParams) => PageView> = {
  summary: summaryView,
  cases: casesView,
  timeline: (...given) => new TimelineView(...given),
  log: logView,
};

function start(run: PageRun): void {
  const intervals = new Intervals(run.timeline);
  const hasLog = run.exploration ? intervals.inLane("log").length > 0 : run.controllers.length > 0;
  const names = (Object.keys(views) as ViewName[]).filter((name) => name !== "log" || hasLog);
  const help = helpDialog();
  const header = banner(run, names, () => help.showModal());
  const tabs = [...header.querySelectorAll<HTMLAnchorElement>("[data-view]")];
  const main = h("main", { tabindex: -1 });
  const place = new Place(main, () => {
    for (const tab of tabs) tab.href = addressOf(tab.dataset.view as ViewName);
  });
  let view: PageView | undefined;

  function addressOf(name: ViewName): string {
    return place.addressOf(name, (id) => {
      const one = run.cases.find((known) => known.id === id);
      if (name === "summary" || !one) return undefined;
      return name === "timeline" ? linkToCase(one) : link(name, { case: id });
    });
  }

  function show(): void {
    const { view: given, parameters } = currentRoute();
    const name = names.find((known) => known === given) ?? "summary";
    view?.close?.();
    view = views[name](run, intervals, parameters);
    for (const tab of tabs) tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
    fill(main, view.element);
    // Focus makes the scrolling keys work.
    main.focus({ preventScroll: true });
    const isPlaced = place.enter(name, view, parameters);
    view.shown?.(isPlaced);
  }

  function onKey(event: KeyboardEvent): boolean {
    const name = names[Number(event.key) - 1];
    if (name || /^[jk]$/.test(event.key)) place.save();
    if (name) location.hash = addressOf(name);
    else if (event.key === "t") toggleTheme();
    else if (event.key === "?") help.showModal();
    else if (event.key === "/") main.querySelector("input")?.focus();
    else return view?.onKey?.(event) ?? false;
    return true;
  }

  fill(document.body, header, main, help);
  addEventListener("hashchange", show);
  addEventListener("keydown", (event) => {
    if (isShortcut(event) && onKey(event)) event.preventDefault();
    else if (event.target instanceof HTMLInputElement && event.key === "Enter") main.focus({ preventScroll: true });
  });
  show();
}

restoreTheme();
readRun().then(start);
