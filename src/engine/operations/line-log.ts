import { log, type Scope } from "../scope.ts";

const maxLine = 16 * 1024;
const maxMebibytes = 64;

/** Logs a program's output as it comes, in whole lines, so that a secret is never split between two entries. */
export class LineLog {
  readonly #unfinished = { stdout: "", stderr: "" };
  #room = maxMebibytes * 2 ** 20;

  constructor(private readonly scope: Scope) {}

  readonly write = (chunk: string, stream: "stdout" | "stderr"): void => {
    if (this.#room < 0) return;
    const text = this.#unfinished[stream] + chunk;
    const lineEnd = text.lastIndexOf("\n") + 1;
    const end = text.length - lineEnd > maxLine ? text.length : lineEnd;
    this.#unfinished[stream] = text.slice(end);
    log(this.scope, text.slice(0, end).trimEnd(), "output");
    this.#room -= chunk.length;
    if (this.#room < 0) log(this.scope, `[the output after the first ${maxMebibytes} MiB is left out]`, "output");
  };

  flush(): void {
    for (const stream of ["stdout", "stderr"] as const) {
      log(this.scope, this.#unfinished[stream].trimEnd(), "output");
      this.#unfinished[stream] = "";
    }
  }
}
