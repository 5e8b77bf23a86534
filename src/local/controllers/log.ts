// A controller's output: all of it in a file, up to a limit, and the latest lines in memory.
import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { now } from "../../data/clock.ts";
import { reasonOf } from "../../data/errors.ts";
import type { OperatorContext } from "./context.ts";

const longestLine = 16 * 1024;
const linesInMemory = 1000;

export class ControllerLog {
  readonly file: string;
  /** Gets each line as it was printed. */
  onLine?: (line: string) => void;
  readonly #context: Pick<OperatorContext, "hideSecrets" | "warn">;
  readonly #unfinished = { stdout: "", stderr: "" };
  #latest: { at: number; line: string }[] = [];
  #descriptor: number | undefined;
  #roomBytes: number;
  #linesLeftOut = 0;

  constructor(file: string, context: Pick<OperatorContext, "hideSecrets" | "warn">, mostBytes = 64 * 2 ** 20) {
    this.file = file;
    this.#context = context;
    this.#roomBytes = mostBytes;
    this.#tryFile(() => {
      mkdirSync(dirname(file), { recursive: true });
      this.#descriptor = openSync(file, "w");
    });
  }

  /** Takes whole lines only, so that a secret is never split before it is masked. */
  readonly write = (chunk: string, stream: "stdout" | "stderr"): void => {
    const lines = (this.#unfinished[stream] + chunk).split(/\r?\n/);
    this.#unfinished[stream] = (lines.at(-1) ?? "").length > longestLine ? "" : (lines.pop() ?? "");
    this.#add(lines);
  };

  /** Ends the lines that have no line break yet. */
  flush(): void {
    for (const stream of ["stdout", "stderr"] as const) if (this.#unfinished[stream]) this.write("\n", stream);
  }

  since(at: number, most = linesInMemory): string[] {
    const entries = this.#latest.filter((entry) => entry.at >= at).slice(-most);
    return entries.map(({ line }) => this.#context.hideSecrets(line));
  }

  close(): void {
    this.flush();
    const kept = Math.min(this.#linesLeftOut, linesInMemory);
    const left = this.#linesLeftOut - kept;
    if (kept > 0) this.#append([...(left > 0 ? [`[${left} lines left out]`] : []), ...this.since(0, kept)]);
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
    const at = now();
    for (const line of lines) {
      this.onLine?.(line);
      this.#latest.push({ at, line });
    }
    if (this.#latest.length > 2 * linesInMemory) this.#latest = this.#latest.slice(-linesInMemory);
    if (this.#roomBytes > 0) this.#append(lines);
    else this.#linesLeftOut += lines.length;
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
