import { decodeUtf8, isValid } from "../go/text.ts";
import { countNewlines } from "../yaml/lines.ts";
import { TemplateError } from "./errors.ts";
import { checkBytes } from "./limits.ts";

export interface Rendered {
  text: string;
  /** The template line that produced a line of the output. Both count from 1. */
  sourceLine(renderedLine: number): number;
}

/** The rendered bytes, and for each of their lines the template line that wrote its first visible character. */
export class Output {
  #bytes = "";
  readonly #sourceLines = [1];
  #lineIsBlank = true;

  /** Each line of the template's own text moves on through the file; all lines of a value come from one action. */
  write(bytes: string, line: number, origin: "text" | "value"): void {
    checkBytes(this.#bytes.length + bytes.length);
    this.#bytes += bytes;
    const sourceLines = this.#sourceLines;
    if (this.#lineIsBlank) sourceLines[sourceLines.length - 1] = line;
    const newlines = countNewlines(bytes);
    for (let i = 1; i <= newlines; i++) sourceLines.push(origin === "text" ? line + i : line);
    const endsBlank = !/[^ \t\r]/.test(bytes.slice(bytes.lastIndexOf("\n") + 1));
    this.#lineIsBlank = endsBlank && (newlines > 0 || this.#lineIsBlank);
  }

  finish(): Rendered {
    const sourceLines = this.#sourceLines;
    const sourceLine = (line: number) => sourceLines[Math.min(line, sourceLines.length) - 1] ?? 1;
    if (!isValid(this.#bytes)) {
      const broken = this.#bytes.split("\n").findIndex((line) => !isValid(line)) + 1;
      throw new TemplateError("the output is not UTF-8: it has binary data or a cut character", sourceLine(broken));
    }
    return { text: decodeUtf8(this.#bytes), sourceLine };
  }
}
