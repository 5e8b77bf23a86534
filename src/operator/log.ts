// A controller's output: all of it in a file, up to a limit, and the latest lines in memory.
import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { now } from "../util/clock.ts";
import { reasonOf } from "../util/errors.ts";
import type { OperatorContext } from "./context.ts";

const maxLine = 16 * 1024;
const linesShown = 1000;
const maxInMemory = 16 * 2 ** 20;
/** What a piece costs besides its text, in characters. */
const pieceCost = 32;

export class ControllerLog {
  readonly file: string;
  /** Gets each line as it was printed. */
  onLine?: (line: string) => void;
  onLines?: (lines: string[]) => void;
  /** While it is set, lines go only to the file. */
  isMuted = false;
  readonly #context: Pick<OperatorContext, "hideSecrets" | "warn">;
  readonly #unfinished = { stdout: "", stderr: "" };
  /** Each piece is the whole lines of one write. Those before `#oldest` are forgotten. */
  #pieces: { at: number; text: string }[] = [];
  #oldest = 0;
  #inMemory = 0;
  #forgottenAt = -Infinity;
  #descriptor: number | undefined;
  #roomBytes: number;
  #linesLeftOut = 0;

  constructor(file: string, context: Pick<OperatorContext, "hideSecrets" | "warn">, maxBytes = 64 * 2 ** 20) {
    this.file = file;
    this.#context = context;
    this.#roomBytes = maxBytes;
    this.#tryFile(() => {
      mkdirSync(dirname(file), { recursive: true });
      this.#descriptor = openSync(file, "w");
    });
  }

  /** Takes whole lines only, so that a secret is never split before it is masked. */
  readonly write = (chunk: string, stream: "stdout" | "stderr"): void => {
    const lines = (this.#unfinished[stream] + chunk).split(/\r?\n/);
    this.#unfinished[stream] = (lines.at(-1) ?? "").length > maxLine ? "" : (lines.pop() ?? "");
    this.#add(lines);
  };

  /** Ends the lines that have no line break yet. */
  flush(): void {
    for (const stream of ["stdout", "stderr"] as const) if (this.#unfinished[stream]) this.write("\n", stream);
  }

  /** The latest lines since then. `isWhole` says that there were no more. */
  since(at: number, most = linesShown): { lines: string[]; isWhole: boolean } {
    const latestFirst: string[][] = [];
    let count = 0;
    for (let i = this.#pieces.length - 1; i >= this.#oldest && count <= most; i--) {
      const piece = this.#pieces[i];
      if (!piece || piece.at < at) break;
      const lines = this.#context.hideSecrets(piece.text).split("\n");
      latestFirst.push(lines);
      count += lines.length;
    }
    return { lines: latestFirst.reverse().flat().slice(-most), isWhole: count <= most && this.#forgottenAt < at };
  }

  close(): void {
    this.flush();
    if (this.#linesLeftOut > 0) {
      const { lines } = this.since(0, Math.min(this.#linesLeftOut, linesShown));
      const left = this.#linesLeftOut - lines.length;
      this.#append([...(left > 0 ? [`[${left} lines left out]`] : []), ...lines]);
    }
    const descriptor = this.#descriptor;
    if (descriptor === undefined) return;
    this.#descriptor = undefined;
    this.#tryFile(() => {
      closeSync(descriptor);
      // A password that the controller made up is known to us only once a test has read its Secret.
      const written = readFileSync(this.file, "utf8");
      const masked = this.#context.hideSecrets(written);
      if (masked !== written) writeFileSync(this.file, masked);
    });
  }

  #add(lines: string[]): void {
    if (lines.length === 0) return;
    if (!this.isMuted) {
      for (const line of lines) this.onLine?.(line);
      this.onLines?.(lines);
      this.#remember(lines.join("\n"));
    }
    if (this.#roomBytes > 0) this.#append(lines);
    else this.#linesLeftOut += lines.length;
  }

  #remember(text: string): void {
    this.#pieces.push({ at: now(), text });
    this.#inMemory += text.length + pieceCost;
    for (
      let piece = this.#pieces[this.#oldest];
      piece && this.#inMemory > maxInMemory;
      piece = this.#pieces[++this.#oldest]
    ) {
      this.#inMemory -= piece.text.length + pieceCost;
      this.#forgottenAt = piece.at;
      piece.text = "";
    }
    if (this.#oldest < this.#pieces.length / 2) return;
    this.#pieces = this.#pieces.slice(this.#oldest);
    this.#oldest = 0;
  }

  #append(lines: string[]): void {
    const descriptor = this.#descriptor;
    if (descriptor === undefined) return;
    const text = this.#context.hideSecrets(`${lines.join("\n")}\n`);
    this.#roomBytes -= Buffer.byteLength(text);
    this.#tryFile(() => writeFileSync(descriptor, text));
  }

  /** A full disk costs the file, not the run. */
  #tryFile(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#roomBytes = 0;
      this.#context.warn(`cannot write ${this.file}: ${reasonOf(error)}`);
    }
  }
}
