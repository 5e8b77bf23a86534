// The timeline: holds the filter, the viewport and the selection, and redraws when one of them changes.
import type { PageRun } from "../../model.ts";
import { fill, h, placeChanged } from "../dom.ts";
import { numberIn, type PageView, type Parameters } from "../route.ts";
import { filterIn, parametersOf, selectionIn } from "./address.ts";
import { draw, isHeading } from "./draw.ts";
import { listen, type Point } from "./gestures.ts";
import type { Intervals } from "./intervals.ts";
import { type Filter, itemAt, type Layout, lanesOf, layOut } from "./layout.ts";
import { acrossLines, alongLine, lineOf, nextProblem } from "./neighbours.ts";
import { Overview } from "./overview.ts";
import { type Palette, prepare, readPalette } from "./palette.ts";
import { brief, details } from "./panel.ts";
import { Toolbar, toggle } from "./toolbar.ts";
import { axisHeight, lineHeight, Viewport } from "./viewport.ts";

const description =
  "Timeline. Arrow keys select an interval, plus and minus zoom, and the question mark lists all keys.";

export class TimelineView implements PageView {
  readonly element: HTMLElement;
  readonly #filter: Filter;
  readonly #viewport: Viewport;
  readonly #toolbar: Toolbar;
  readonly #overview: Overview;
  readonly #canvas = h("canvas");
  // Gives the scroll bar the height of all the lines, while the canvas stays as tall as the window.
  readonly #spacer = h("div", "spacer", this.#canvas);
  readonly #stage = h(
    "div",
    { class: "stage", tabindex: 0, role: "application", "aria-label": description },
    this.#spacer,
  );
  readonly #empty = h("p", { class: "empty dim", hidden: true });
  readonly #tip = h("div", { class: "tip", hidden: true });
  readonly #panel = h("aside", {
    class: "panel",
    hidden: true,
    "aria-label": "Selected interval",
    "aria-live": "polite",
  });
  readonly #closing = new AbortController();
  readonly #resizing = new ResizeObserver(() => this.#restyle());
  #layout: Layout = { lines: [], shown: [], counts: new Map() };
  #palette: Palette | undefined;
  #selected: { item: number; line: number } | undefined;
  #range: [number, number] | undefined;
  #frame = 0;
  readonly #scrolledTo: number | undefined;

  constructor(
    private readonly run: PageRun,
    private readonly intervals: Intervals,
    parameters: URLSearchParams,
  ) {
    this.#filter = filterIn(parameters, run, intervals);
    this.#scrolledTo = numberIn(parameters, "y");
    const earliest = intervals.packed.from.reduce((time, from) => Math.min(time, from), 0);
    const latest = intervals.packed.from.reduce((time, _, i) => Math.max(time, intervals.to(i)), run.duration);
    const viewport = new Viewport(run.duration, earliest, latest);
    this.#viewport = viewport;
    viewport.show(numberIn(parameters, "from") ?? viewport.from, numberIn(parameters, "to") ?? viewport.to);
    this.#overview = new Overview(viewport, () => this.#moved());
    this.#toolbar = new Toolbar(this.#filter, lanesOf(intervals), run.cases, {
      filtered: () => this.#refilter(),
      caseChosen: () => this.#showCase(),
      zoom: (factor) => this.#zoom(factor),
      fit: () => this.#fit(),
    });
    const chart = h("div", "chart", this.#overview.element, this.#stage, this.#empty);
    this.element = h("div", "timeline", this.#toolbar.element, h("div", "split", chart, this.#panel), this.#tip);
    const item = selectionIn(parameters, intervals);
    this.#selected = item === undefined ? undefined : { item, line: -1 };
    this.#listen();
  }

  shown(): void {
    this.#refilter();
    this.#select(this.#selected?.item);
    if (this.#scrolledTo !== undefined) this.#stage.scrollTop = this.#scrolledTo;
    this.#resizing.observe(this.#stage);
    this.#stage.focus();
  }

  close(): void {
    this.#closing.abort();
    this.#resizing.disconnect();
    cancelAnimationFrame(this.#frame);
  }

  parameters(): Parameters {
    const y = Math.round(this.#stage.scrollTop) || undefined;
    return { ...parametersOf(this.#filter, this.#viewport, this.#selected?.item), y };
  }

  case(): number | undefined {
    const owner = this.intervals.owner(this.#selected?.item ?? -1);
    return owner >= 0 ? owner : this.#filter.case?.id;
  }

  onKey({ key, target }: KeyboardEvent): boolean {
    const [intervals, layout, viewport, item] = [this.intervals, this.#layout, this.#viewport, this.#selected?.item];
    const go = (next: number | undefined) => next !== undefined && this.#select(next);
    const move = (find: (from: number) => number | undefined) =>
      go(item === undefined ? this.#firstInView() : find(item));
    const pan = (share: number) => {
      viewport.pan((viewport.to - viewport.from) * share);
      this.#moved();
    };
    const actions: Record<string, () => void> = {
      ArrowLeft: () => move((from) => alongLine(layout, from, -1)),
      ArrowRight: () => move((from) => alongLine(layout, from, 1)),
      ArrowUp: () => move((from) => acrossLines(intervals, layout, from, -1)),
      ArrowDown: () => move((from) => acrossLines(intervals, layout, from, 1)),
      n: () => go(nextProblem(intervals, layout, item, 1)),
      p: () => go(nextProblem(intervals, layout, item, -1)),
      a: () => pan(-0.2),
      d: () => pan(0.2),
      f: () => item !== undefined && this.#fold(intervals.row(item).lane),
      "+": () => this.#zoom(0.5),
      "=": () => this.#zoom(0.5),
      "-": () => this.#zoom(2),
      0: () => this.#fit(),
      Enter: () => this.#zoomTo(item),
      Escape: () => this.#select(undefined),
    };
    const isForControl = key === "Enter" && target instanceof Element && target.matches("a, button, summary");
    if (isForControl || !Object.hasOwn(actions, key)) return false;
    actions[key]?.();
    return true;
  }

  #listen(): void {
    const { signal } = this.#closing;
    addEventListener("themechange", () => this.#restyle(), { signal });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#restyle(), { signal });
    this.#stage.addEventListener("scroll", () => this.#redraw());
    listen(this.#canvas, this.#viewport, {
      moved: () => this.#moved(),
      scrollBy: (pixels) => this.#stage.scrollBy(0, pixels),
      hover: (point) => this.#hover(point),
      click: (point) => {
        const { line, item } = this.#under(point);
        if (line && isHeading(line) && item === undefined) this.#fold(line.lane);
        else this.#select(item ?? (point.x < this.#viewport.left ? line?.items[0] : undefined));
      },
      doubleClick: () => this.#zoomTo(this.#selected?.item),
      range: (times) => {
        this.#range = times;
      },
    });
  }

  #under({ x, y }: Point) {
    const viewport = this.#viewport;
    const line = this.#layout.lines[viewport.lineAt(y)];
    const isOnChart = line && x >= viewport.left;
    return {
      line,
      item: isOnChart ? itemAt(this.intervals, line, viewport.timeAt(x), 6 * viewport.msPerPixel) : undefined,
    };
  }

  #firstInView(): number | undefined {
    const { lines } = this.#layout;
    const line = lines.slice(Math.max(this.#viewport.lineAt(axisHeight), 0)).find(({ items }) => items.length > 0);
    return line && itemAt(this.intervals, line, this.#viewport.from, Infinity);
  }

  #hover(point: Point | undefined): void {
    const { line, item } = point ? this.#under(point) : {};
    const isOnLabel = point && line && !isHeading(line) && point.x < this.#viewport.left;
    this.#canvas.style.cursor = item !== undefined || isOnLabel || (line && isHeading(line)) ? "pointer" : "";
    this.#tip.hidden = item === undefined && !isOnLabel;
    if (!point || this.#tip.hidden) return;
    fill(this.#tip, item === undefined ? line?.label : brief(this.intervals, item));
    const { left, top } = this.#canvas.getBoundingClientRect();
    const [x, y, { offsetWidth, offsetHeight }] = [left + point.x, top + point.y, this.#tip];
    this.#tip.style.left = `${Math.max(Math.min(x + 12, innerWidth - offsetWidth - 8), 0)}px`;
    this.#tip.style.top = `${y + 18 + offsetHeight > innerHeight ? y - offsetHeight - 10 : y + 18}px`;
  }

  #select(item: number | undefined): void {
    const hadFocus = this.#panel.contains(document.activeElement);
    this.#selected = item === undefined ? undefined : { item, line: lineOf(this.#layout, item) };
    this.#panel.hidden = item === undefined;
    this.#tip.hidden = true;
    if (this.#selected) {
      const buttons = h(
        "div",
        "buttons",
        h("button", { click: () => this.#zoomTo(item) }, "Zoom to it"),
        h("button", { click: () => this.#select(undefined), "aria-label": "Close" }, "✕"),
      );
      fill(
        this.#panel,
        buttons,
        details(this.run, this.intervals, this.#selected.item, (next) => this.#select(next)),
      );
      this.#panel.scrollTop = 0;
      this.#reveal(this.#selected);
    }
    if (hadFocus) this.#stage.focus();
    this.#moved();
  }

  #reveal({ item, line }: { item: number; line: number }): void {
    const [viewport, stage] = [this.#viewport, this.#stage];
    const [from, to] = [this.intervals.from(item), this.intervals.to(item)];
    if (to < viewport.from || from > viewport.to) viewport.pan(from - (viewport.from + viewport.to) / 2);
    const lowest = (line + 2) * lineHeight + axisHeight - stage.clientHeight;
    if (line >= 0) stage.scrollTop = Math.min(Math.max(stage.scrollTop, lowest), line * lineHeight);
  }

  #fold(lane: string): void {
    toggle(this.#filter.folded, lane);
    this.#refilter();
  }

  #showCase(): void {
    this.#showSpan(this.#filter.case?.span ?? { from: 0, to: this.run.duration });
    this.#refilter();
  }

  #showSpan({ from, to }: { from: number; to: number }): void {
    this.#viewport.show(from - (to - from) * 0.1, to + (to - from) * 0.1);
    this.#moved();
  }

  #zoomTo(item: number | undefined): void {
    if (item === undefined) return;
    const [from, to] = [this.intervals.from(item), this.intervals.to(item)];
    const margin = to > from ? 0 : (this.#viewport.to - this.#viewport.from) / 10;
    this.#showSpan({ from: from - margin, to: to + margin });
  }

  /** Around the selection, if it starts in view. */
  #zoom(factor: number): void {
    const viewport = this.#viewport;
    const time = this.#selected ? this.intervals.from(this.#selected.item) : Number.NaN;
    viewport.zoom(factor, time >= viewport.from && time <= viewport.to ? time : undefined);
    this.#moved();
  }

  #fit(): void {
    this.#viewport.fit();
    this.#moved();
  }

  #refilter(): void {
    this.#layout = layOut(this.intervals, this.#filter, this.run.cases);
    const { lines } = this.#layout;
    if (this.#selected) this.#selected.line = lineOf(this.#layout, this.#selected.item);
    this.#spacer.style.height = `${axisHeight + (lines.length + 1) * lineHeight}px`;
    this.#empty.hidden = lines.length > 0;
    this.#empty.textContent =
      this.intervals.count > 0 ? "Nothing matches the filter." : "This run recorded nothing to draw.";
    this.#toolbar.update(this.#layout);
    if (this.#palette) this.#overview.paint(this.intervals, this.#layout.shown, this.#palette);
    this.#moved();
  }

  #restyle(): void {
    const { clientWidth: width, clientHeight: height } = this.#stage;
    Object.assign(this.#viewport, { width, height });
    Object.assign(this.#canvas.style, { width: `${width}px`, height: `${height}px` });
    this.#palette = readPalette(this.#canvas);
    this.#overview.paint(this.intervals, this.#layout.shown, this.#palette);
    this.#paint();
  }

  #moved(): void {
    this.#redraw();
    placeChanged(this.element);
  }

  #redraw(): void {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#paint();
    });
  }

  #paint(): void {
    const [viewport, palette] = [this.#viewport, this.#palette];
    const context = palette && prepare(this.#canvas, viewport.width, viewport.height);
    if (!context) return;
    viewport.scrollTop = Math.round(this.#stage.scrollTop);
    this.#overview.moveWindow();
    draw(context, {
      ...{ viewport, palette, intervals: this.intervals, lines: this.#layout.lines },
      selected: this.#selected,
      range: this.#range,
      cutAt: this.run.status === "incomplete" ? this.run.duration : undefined,
    });
  }
}
