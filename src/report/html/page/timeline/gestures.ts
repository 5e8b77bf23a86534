// What the mouse, the wheel and fingers mean on the canvas.
import type { Viewport } from "./viewport.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Responses {
  /** The viewport has changed. */
  moved(): void;
  scrollBy(pixels: number): void;
  hover(point?: Point): void;
  click(point: Point): void;
  doubleClick(point: Point): void;
  /** A stretch of time is being picked, or no longer is. */
  range(times?: [number, number]): void;
}

// Pixels that the pointer may move during a click.
const clickSlack = 4;

export function listen(canvas: HTMLCanvasElement, viewport: Viewport, respond: Responses): void {
  const pointers = new Map<number, Point>();
  let press: { start: Point; isDrag: boolean; picksRange: boolean } | undefined;
  const pointOf = ({ clientX, clientY }: MouseEvent): Point => {
    const { left, top } = canvas.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const start = pointOf(event);
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, start);
    press = { start, isDrag: pointers.size > 1, picksRange: event.shiftKey || viewport.lineAt(start.y) < 0 };
  });

  canvas.addEventListener("pointermove", (event) => {
    const [point, last] = [pointOf(event), pointers.get(event.pointerId)];
    if (!press || !last) return respond.hover(point);
    press.isDrag ||= Math.hypot(point.x - press.start.x, point.y - press.start.y) > clickSlack;
    if (!press.isDrag) return;
    pointers.set(event.pointerId, point);
    respond.hover();
    const other = [...pointers.values()].find((one) => one !== point);
    if (other) {
      const spread = (one: Point) => Math.max(Math.abs(one.x - other.x), 20);
      viewport.zoom(spread(last) / spread(point), viewport.timeAt(other.x));
    } else if (press.picksRange) {
      respond.range([viewport.timeAt(press.start.x), viewport.timeAt(point.x)]);
    } else {
      viewport.pan((last.x - point.x) * viewport.msPerPixel);
      respond.scrollBy(last.y - point.y);
    }
    respond.moved();
  });

  const release = (event: PointerEvent) => {
    if (!pointers.delete(event.pointerId) || !press || pointers.size > 0) return;
    const [{ start, isDrag, picksRange }, point] = [press, pointOf(event)];
    press = undefined;
    respond.range();
    if (event.type === "pointerup" && !isDrag) respond.click(point);
    else if (event.type === "pointerup" && picksRange)
      viewport.show(viewport.timeAt(Math.min(start.x, point.x)), viewport.timeAt(Math.max(start.x, point.x)));
    respond.moved();
  };
  canvas.addEventListener("pointerup", release);
  canvas.addEventListener("pointercancel", release);
  canvas.addEventListener("pointerleave", () => respond.hover());
  canvas.addEventListener("dblclick", (event) => respond.doubleClick(pointOf(event)));

  const onWheel = (event: WheelEvent) => {
    const { deltaX, deltaY, ctrlKey, metaKey, shiftKey } = event;
    respond.hover();
    // A pinch on a touchpad arrives as the wheel with Ctrl.
    if (ctrlKey || metaKey)
      viewport.zoom(
        Math.exp(Math.min(Math.max(deltaY, -40), 40) / 100),
        viewport.timeAt(Math.max(pointOf(event).x, viewport.left)),
      );
    else if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) viewport.pan((deltaX || deltaY) * viewport.msPerPixel);
    else return;
    event.preventDefault();
    respond.moved();
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}
