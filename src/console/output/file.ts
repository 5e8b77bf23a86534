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
