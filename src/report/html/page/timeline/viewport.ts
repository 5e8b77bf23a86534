// The stretch of time that is in view, and where on the canvas it falls.

export const lineHeight = 22;
export const axisHeight = 26;

const rightMargin = 12;
const minMs = 2;

export class Viewport {
  from = 0;
  to = 1;
  width = 1;
  height = 1;
  scrollTop = 0;
  readonly earliest: number;
  readonly latest: number;
  readonly #duration: number;

  constructor(duration: number, earliest: number, latest: number) {
    this.#duration = Math.max(duration, minMs);
    // Room for what happened at the very edge.
    this.earliest = earliest - this.#duration * 0.01;
    this.latest = Math.max(latest, minMs) + this.#duration * 0.01;
    this.fit();
  }

  /** The width of the labels. */
  get left(): number {
    return Math.round(Math.min(Math.max(this.width * 0.25, 110), 320));
  }

  get right(): number {
    return this.width - rightMargin;
  }

  get msPerPixel(): number {
    return (this.to - this.from) / Math.max(this.right - this.left, 1);
  }

  get isWhole(): boolean {
    return this.from <= 0 && this.to >= this.#duration;
  }

  xOf(time: number): number {
    return this.left + (time - this.from) / this.msPerPixel;
  }

  timeAt(x: number): number {
    return this.from + (x - this.left) * this.msPerPixel;
  }

  yOf(line: number): number {
    return axisHeight + line * lineHeight - this.scrollTop;
  }

  lineAt(y: number): number {
    return y < axisHeight ? -1 : Math.floor((y - axisHeight + this.scrollTop) / lineHeight);
  }

  show(from: number, to: number): void {
    const length = Math.min(Math.max(to - from, minMs), this.latest - this.earliest);
    this.from = Math.min(Math.max((from + to - length) / 2, this.earliest), this.latest - length);
    this.to = this.from + length;
  }

  fit(): void {
    this.show(-0.01 * this.#duration, 1.01 * this.#duration);
  }

  pan(ms: number): void {
    this.show(this.from + ms, this.to + ms);
  }

  /** A factor under 1 zooms in. The time `around` stays where it is. */
  zoom(factor: number, around = (this.from + this.to) / 2): void {
    const allowed = Math.max(factor, minMs / (this.to - this.from));
    this.show(around - (around - this.from) * allowed, around + (this.to - around) * allowed);
  }
}
