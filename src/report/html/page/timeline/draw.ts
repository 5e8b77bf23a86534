// Paints the lines that are in view. The work grows with the pixels and the visible intervals, not with the run.
import { capitalized } from "../../../../util/words.ts";
import { tones } from "../../model.ts";
import { formatOffset } from "../format.ts";
import type { Intervals } from "./intervals.ts";
import { firstReaching, type TimelineLine } from "./layout.ts";
import type { Palette } from "./palette.ts";
import { Strip } from "./strip.ts";
import { axisHeight, lineHeight, type Viewport } from "./viewport.ts";

export interface Scene {
  intervals: Intervals;
  lines: TimelineLine[];
  viewport: Viewport;
  palette: Palette;
  selected?: { item: number; line: number };
  /** What a drag with Shift has covered so far. */
  range?: [number, number];
  /** Where the record of a run that did not finish ends. */
  cutAt?: number;
}

type Context = CanvasRenderingContext2D;

const barHeight = 16;
const barTop = (lineHeight - barHeight) / 2;
const narrowestBar = 4;
const maxDiamonds = 60;
const tickSteps = [
  1,
  2,
  5,
  10,
  20,
  50,
  100,
  200,
  500,
  ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800].map((s) => s * 1000),
];

export function draw(context: Context, scene: Scene): void {
  const { lines, viewport, palette } = scene;
  const { left, width, height } = viewport;
  const first = Math.max(viewport.lineAt(axisHeight), 0);
  const visible = lines
    .slice(first, viewport.lineAt(height) + 1)
    .map((line, n) => ({ line, y: viewport.yOf(first + n) }));
  const ticks = ticksOf(viewport);
  context.textBaseline = "middle";
  context.fillStyle = palette.sunken;
  for (const { line, y } of visible) if (isHeading(line)) context.fillRect(0, y, width, lineHeight);
  context.fillStyle = palette.line;
  for (const { x } of ticks) context.fillRect(x, axisHeight, 1, height);

  context.save();
  context.beginPath();
  context.rect(left, axisHeight, width - left, height);
  context.clip();
  context.font = `500 11px ${palette.font}`;
  drawBands(context, scene);
  for (const { line, y } of visible) drawItems(context, scene, line, y);
  drawSelection(context, scene);
  context.restore();

  for (const { line, y } of visible) drawLabel(context, scene, line, y);
  context.fillStyle = palette.card;
  context.fillRect(0, 0, width, axisHeight);
  context.fillStyle = palette.line;
  context.fillRect(0, axisHeight - 1, width, 1);
  context.fillRect(left - 1, 0, 1, height);
  context.font = `11px ${palette.font}`;
  context.fillStyle = palette.dim;
  for (const { x, label } of ticks) context.fillText(label, x + 4, axisHeight / 2);
  // The lane's own heading may have scrolled away.
  const [top] = visible;
  if (top && !isHeading(top.line)) context.fillText(capitalized(top.line.lane), 12, axisHeight / 2, left - 20);
}

export const isHeading = ({ kind }: TimelineLine): boolean => kind === "heading" || kind === "folded";

function ticksOf(viewport: Viewport): { x: number; label: string }[] {
  const min = viewport.msPerPixel * 80;
  const step = tickSteps.find((ms) => ms >= min) ?? Math.ceil(min / 3_600_000) * 3_600_000;
  const digits = step >= 1000 ? 0 : step >= 100 ? 1 : step >= 10 ? 2 : 3;
  const ticks = [];
  for (let time = Math.ceil(viewport.from / step) * step; time <= viewport.to; time += step)
    ticks.push({ x: Math.round(viewport.xOf(time)), label: formatOffset(time, digits) });
  return ticks;
}

function drawItems(context: Context, { intervals, viewport, palette }: Scene, line: TimelineLine, y: number): void {
  const colours = palette.of(line.lane);
  const { left, width, from: start, msPerPixel } = viewport;
  const end = viewport.timeAt(width);
  const strip = new Strip(width);
  const paintedTo = tones.map(() => -Infinity);
  const instants: number[] = [];
  for (let n = firstReaching(line, start - 6 * msPerPixel); n < line.items.length; n++) {
    const i = line.items[n] ?? 0;
    if (intervals.from(i) > end) break;
    const tone = intervals.tone(i);
    const from = Math.max(left + (intervals.from(i) - start) / msPerPixel, left - 8);
    const to = Math.min(left + (intervals.to(i) - start) / msPerPixel, width + 8);
    if (line.kind === "folded" || to - from < narrowestBar) {
      strip.add(from, to, tone);
      if (from === to && line.kind !== "folded" && instants.length <= maxDiamonds) instants.push(i);
    } else if (to > (paintedTo[tone] ?? 0) + 1) {
      paintedTo[tone] = to;
      context.fillStyle = colours[tone] ?? palette.info;
      context.beginPath();
      context.roundRect(from, y + barTop, to - from - 1, barHeight, 3);
      context.fill();
      const textFrom = Math.max(from, left) + 5;
      context.fillStyle = tones[tone] === "muted" ? palette.text : palette.ink;
      if (to - textFrom > 28)
        context.fillText(
          fitted(context, intervals.text("message", i), to - textFrom - 5),
          textFrom,
          y + lineHeight / 2 + 0.5,
        );
    }
  }
  const isSparse = instants.length > 0 && instants.length <= maxDiamonds;
  strip.paint(context, colours, y + (isSparse ? 7 : barTop + 1), isSparse ? lineHeight - 14 : barHeight - 2);
  if (!isSparse) return;
  context.strokeStyle = palette.card;
  context.lineWidth = 1;
  for (const i of instants.sort((a, b) => intervals.tone(a) - intervals.tone(b))) {
    context.fillStyle = colours[intervals.tone(i)] ?? palette.info;
    diamond(context, viewport.xOf(intervals.from(i)), y + lineHeight / 2, 6);
    context.fill();
    context.stroke();
  }
}

function diamond(context: Context, x: number, y: number, radius: number): void {
  context.beginPath();
  context.moveTo(x - radius, y);
  context.lineTo(x, y - radius);
  context.lineTo(x + radius, y);
  context.lineTo(x, y + radius);
  context.closePath();
}

/** Shades the selection's time through every lane, which shows what else was going on. */
function drawBands(context: Context, { intervals, viewport, palette, selected, range, cutAt }: Scene): void {
  const band = (from: number, to: number, colour: string) => {
    const [start, end] = [Math.max(viewport.xOf(from), -1), Math.min(viewport.xOf(to), viewport.width)];
    context.fillStyle = colour;
    context.globalAlpha = 0.08;
    context.fillRect(start, 0, Math.max(end - start, 0), viewport.height);
    context.globalAlpha = 0.5;
    for (const x of new Set([start, end])) context.fillRect(Math.round(x), 0, 1, viewport.height);
    context.globalAlpha = 1;
  };
  if (selected) band(intervals.from(selected.item), intervals.to(selected.item), palette.accent);
  if (range) band(Math.min(...range), Math.max(...range), palette.accent);
  if (cutAt === undefined) return;
  band(cutAt, Infinity, palette.error);
  const text = "the record ends here";
  context.fillText(text, viewport.xOf(cutAt) - context.measureText(text).width - 6, viewport.yOf(0) + lineHeight / 2);
}

function drawSelection(context: Context, { intervals, viewport, palette, selected }: Scene): void {
  if (!selected || selected.line < 0) return;
  const [from, to] = [viewport.xOf(intervals.from(selected.item)), viewport.xOf(intervals.to(selected.item))];
  const y = viewport.yOf(selected.line);
  const [start, end] = [Math.max(from, -9), Math.min(to, viewport.width + 9)];
  context.beginPath();
  if (from === to) diamond(context, from, y + lineHeight / 2, 8);
  else if (end >= start) context.roundRect(start - 1, y + barTop - 1, Math.max(end - start, 3) + 1, barHeight + 2, 4);
  context.strokeStyle = palette.text;
  context.lineWidth = 2;
  context.stroke();
}

function drawLabel(context: Context, { viewport, palette }: Scene, line: TimelineLine, y: number): void {
  if (line.kind === "continued") return;
  const middle = y + lineHeight / 2;
  context.font = `${isHeading(line) ? 600 : 400} 12px ${palette.font}`;
  context.fillStyle = isHeading(line) ? palette.text : palette.dim;
  const label = isHeading(line) ? capitalized(line.label) : line.label;
  context.fillText(fitted(context, label, viewport.left - 34, true), 26, middle + 0.5);
  if (!isHeading(line)) return;
  context.beginPath();
  const corners =
    line.kind === "folded"
      ? [
          [12, -4],
          [18, 0],
          [12, 4],
        ]
      : [
          [10, -3],
          [18, -3],
          [14, 3],
        ];
  for (const [x = 0, offset = 0] of corners) context.lineTo(x, middle + offset);
  context.fill();
}

/** Names differ at their ends, so a label loses its middle. */
function fitted(context: Context, whole: string, room: number, keepsEnd = false): string {
  const text = (whole.length > 400 && !keepsEnd ? whole.slice(0, 400) : whole).replaceAll("\n", " ");
  let shown = text;
  let kept = text.length;
  for (let { width } = context.measureText(shown); width > room && kept > 0; { width } = context.measureText(shown)) {
    kept = Math.min(kept - 1, Math.floor((kept * room) / width));
    const tail = keepsEnd ? Math.ceil(kept * 0.5) : 0;
    shown = `${text.slice(0, kept - tail)}…${text.slice(text.length - tail)}`;
  }
  return shown;
}
