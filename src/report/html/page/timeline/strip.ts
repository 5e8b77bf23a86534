// Any number of intervals as one row of pixels, each with the most severe tone that touches it.
import { tones } from "../../model.ts";

export class Strip {
  /** A tone plus one, or 0 where there is nothing. */
  readonly #pixels: Uint8Array;
  readonly #filledTo = tones.map(() => 0);

  constructor(width: number) {
    this.#pixels = new Uint8Array(Math.max(Math.ceil(width), 0));
  }

  /** Intervals come earliest first, so no pixel is visited twice for one tone. */
  add(from: number, to: number, tone: number): void {
    const pixels = this.#pixels;
    const end = Math.min(Math.max(Math.ceil(to), Math.floor(from) + 2), pixels.length);
    for (let x = Math.max(Math.floor(from), this.#filledTo[tone] ?? 0); x < end; x++)
      if ((pixels[x] ?? 0) <= tone) pixels[x] = tone + 1;
    if (end > (this.#filledTo[tone] ?? 0)) this.#filledTo[tone] = end;
  }

  paint(context: CanvasRenderingContext2D, colours: string[], top: number, height: number): void {
    const pixels = this.#pixels;
    let start = 0;
    for (let x = 1; x <= pixels.length; x++) {
      if (pixels[x] === pixels[start]) continue;
      const colour = colours[(pixels[start] ?? 0) - 1];
      if (colour) {
        context.fillStyle = colour;
        context.fillRect(start, top, x - start, height);
      }
      start = x;
    }
  }
}
