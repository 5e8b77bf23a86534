// Kubernetes cuts a file into documents before it parses anything, so a `---` line ends even a quoted string.
import { lineAt, lineEnd } from "./lines.ts";

export interface DocumentText {
  /** What follows `---` on the part's first line. */
  separator: string;
  /** Starts on `firstLine`, which is left empty if it held the separator. */
  body: string;
  firstLine: number;
}

/** Gives every line an LF at its end, and drops the byte order marks that start a file or were joined into one. */
export function normalize(text: string): string {
  let lines = text.replace(/\r\n?/g, "\n");
  if (lines.includes("\uFEFF"))
    lines = lines.replace(/(^|\n)\uFEFF(?=---)/g, "$1").replace(/(^|(?:^|\n)---.*\n)\uFEFF/g, "$1");
  return lines.endsWith("\n") ? lines : `${lines}\n`;
}

export function* splitDocuments(text: string): Generator<DocumentText> {
  let firstLine = 1;
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf("\n---", start) + 1 || text.length;
    const part = text.slice(start, end);
    const bodyStart = part.startsWith("---") ? lineEnd(part, 0) : 0;
    yield { separator: part.slice(3, bodyStart), body: part.slice(bodyStart), firstLine };
    if (end < text.length) firstLine += lineAt(part, part.length);
    start = end;
  }
}
