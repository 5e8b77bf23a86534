import { closeSync, fstatSync, mkdirSync, openSync, writeFileSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { orFail } from "../../util/errors.ts";

/** Written as the run goes, so that a killed run leaves what it had. */
export class OutputFile {
  readonly #descriptor: number;

  constructor(private readonly path: string) {
    this.#descriptor = this.#attempt(() => {
      mkdirSync(dirname(path), { recursive: true });
      return openSync(path, "w");
    });
  }

  write(text: string): void {
    this.#attempt(() => writeFileSync(this.#descriptor, text));
  }

  /** Writes over the file's start. A pipe has none. */
  writeOver(text: string): void {
    this.#attempt(() => fstatSync(this.#descriptor).isFile() && writeSync(this.#descriptor, text, 0));
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #attempt<T>(work: () => T): T {
    return orFail(`cannot write ${this.path}`, work);
  }
}

// asciinema's file format, version 2: a header, then one event a line.

export function castHeader(title: string, startedAt: number): string {
  return `${JSON.stringify({ version: 2, width: 120, height: 40, timestamp: Math.floor(startedAt / 1000), title })}\n`;
}

/** Output, input or a marker. */
export function castEvent(elapsedMs: number, code: "o" | "i" | "m", text: string): string {
  return `${JSON.stringify([Math.round(elapsedMs * 1000) / 1e6, code, text])}\n`;
}
