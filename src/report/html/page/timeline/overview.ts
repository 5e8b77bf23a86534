// The whole run in a thin band: how busy it was, where it went wrong, and which part is in view.
import { h } from "../dom.ts";
import { type Intervals, warningTone } from "./intervals.ts";
import { type Palette, prepare } from "./palette.ts";
import { Strip } from "./strip.ts";
import type { Viewport } from "./viewport.ts";

const height = 30;
const columnWidth = 3;

export class Overview {
  readonly element: HTMLElement;
  readonly #canvas = h("canvas");
  readonly #window = h("div", "window");
  readonly #band = h("div", { class: "band", title: "Drag to move the view" }, this.#canvas, this.#window);
  readonly #viewport: Viewport;

  constructor(viewport: Viewport, onMove: () => void) {
    this.#viewport = viewport;
    const element = this.#band;
    const follow = (event: PointerEvent) => {
      if (event.type === "pointerdown") element.setPointerCapture(event.pointerId);
      if (!element.hasPointerCapture(event.pointerId)) return;
      const { left, width } = element.getBoundingClientRect();
      const time = viewport.earliest + ((event.clientX - left) / width) * (viewport.latest - viewport.earliest);
      viewport.pan(time - (viewport.from + viewport.to) / 2);
      onMove();
    };
    element.addEventListener("pointerdown", follow);
    element.addEventListener("pointermove", follow);
    this.element = h("div", "overview", h("span", "dim", "Whole run"), element);
  }

  paint(intervals: Intervals, shown: number[], palette: Palette): void {
    // Lines the band up with the timeline's plot area.
    this.#band.style.margin = `0 ${this.element.clientWidth - this.#viewport.right}px 0 ${this.#viewport.left}px`;
    const width = this.#band.clientWidth;
    const context = prepare(this.#canvas, width, height);
    if (!context) return;
    const columns = new Uint32Array(Math.ceil(width / columnWidth));
    const problems = new Strip(width);
    for (const i of shown) {
      const from = this.#share(intervals.from(i)) * width;
      const column = Math.floor(from / columnWidth);
      columns[column] = (columns[column] ?? 0) + 1;
      if (intervals.tone(i) >= warningTone) problems.add(from, this.#share(intervals.to(i)) * width, intervals.tone(i));
    }
    const tallest = Math.max(...columns, 1);
    context.fillStyle = palette.info;
    for (const [column, number] of columns.entries())
      context.fillRect(column * columnWidth, height - 5, columnWidth - 1, -Math.sqrt(number / tallest) * (height - 8));
    problems.paint(context, palette.of(""), height - 4, 3);
  }

  moveWindow(): void {
    const [from, to] = [this.#share(this.#viewport.from), this.#share(this.#viewport.to)];
    Object.assign(this.#window.style, { left: `${100 * from}%`, width: `${100 * (to - from)}%` });
  }

  #share(time: number): number {
    return (time - this.#viewport.earliest) / (this.#viewport.latest - this.#viewport.earliest);
  }
}
