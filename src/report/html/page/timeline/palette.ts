// The style sheet's colours, as a canvas can use them.
import { tones } from "../../model.ts";

const names = ["card", "sunken", "line", "text", "dim", "accent", "ink", ...tones] as const;
const tinted = ["pods", "objects", "events", "controllers", "nodes", "console", "requests", "start-up"];

export type Palette = Record<(typeof names)[number], string> & {
  font: string;
  /** By tone. What is only information takes its lane's colour. */
  of(lane: string): string[];
};

const usualTones = new Map(
  Object.entries({
    cases: "passed",
    steps: "passed",
    causes: "error",
    findings: "warning",
    gaps: "warning",
    disruption: "error",
  }),
);

export const laneColour = (lane: string): string =>
  `var(--${tinted.includes(lane) ? lane : (usualTones.get(lane) ?? "info")})`;

export function readPalette(probe: HTMLElement): Palette {
  const resolve = (colour: string) => {
    probe.style.color = colour;
    return getComputedStyle(probe).color;
  };
  const named = Object.fromEntries(names.map((name) => [name, resolve(`var(--${name})`)])) as Record<
    (typeof names)[number],
    string
  >;
  const plain = tones.map((tone) => named[tone]);
  const lanes = new Map(tinted.map((lane) => [lane, plain.with(tones.indexOf("info"), resolve(laneColour(lane)))]));
  return { ...named, font: getComputedStyle(probe).fontFamily, of: (lane) => lanes.get(lane) ?? plain };
}

/** Sizes a canvas to its box, in the screen's own pixels, and clears it. */
export function prepare(
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
): CanvasRenderingContext2D | undefined {
  const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d") ?? undefined;
  context?.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context?.clearRect(0, 0, width, height);
  return context;
}
