// The page's entry: reads the run, and shows the view that the address names.
import type { PageRun } from "../model.ts";
import { casesView } from "./cases.ts";
import { fill, h, isShortcut } from "./dom.ts";
import { currentRoute, link, type PageView } from "./route.ts";
import { banner, helpDialog, toggleTheme, viewNames } from "./shell.ts";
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

function start(run: PageRun): void {
  const intervals = new Intervals(run.timeline);
  const help = helpDialog();
  const header = banner(run, () => help.showModal());
  const main = h("main", { tabindex: -1 });
  let view: PageView | undefined;

  function show(): void {
    const route = currentRoute();
    const name = viewNames.find((known) => known === route.view) ?? "summary";
    view?.close?.();
    if (name === "timeline") view = new TimelineView(run, intervals, route.parameters);
    else view = name === "cases" ? casesView(run, intervals, route.parameters) : summaryView(run);
    for (const tab of header.querySelectorAll<HTMLElement>("[data-view]"))
      tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
    fill(main, view.element);
    main.scrollTop = 0;
    // Focus makes the scrolling keys work.
    main.focus({ preventScroll: true });
    view.shown?.();
  }

  function onKey(event: KeyboardEvent): boolean {
    const name = viewNames[Number(event.key) - 1];
    if (name) location.hash = link(name);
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
    else if (event.target instanceof HTMLInputElement && event.key === "Enter") main.focus();
  });
  show();
}

readRun().then(start);
