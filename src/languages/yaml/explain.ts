// Rewrites the parser's errors so that a person can act on them. No message quotes the line: it may hold a secret.
import { tooDeep } from "./limits.ts";
import { lineEnd, lineStart } from "./lines.ts";
import type { Stop } from "./repair.ts";

export function isUnclosed(text: string, { reason, offset }: Stop): boolean {
  return offset >= text.length && /^deficient|^unexpected end/.test(reason);
}

export function explain(text: string, { reason, offset }: Stop): string {
  const before = text.slice(lineStart(text, offset), offset);
  const after = text.slice(offset, lineEnd(text, offset));
  const line = before + after;
  if (reason.startsWith("nesting exceeded")) return tooDeep;
  if (/non-printable|valid JSON character|null byte/.test(reason)) {
    const code = text.charCodeAt(offset).toString(16).toUpperCase().padStart(4, "0");
    return `the control character U+${code} is not allowed; remove it, or write "\\u${code}" in double quotes`;
  }
  if (/escape sequence|hexadecimal|code point/.test(reason)) {
    return "a backslash in double quotes starts an escape, and this one is not valid; double it, or use single quotes";
  }
  if (/^ *\t/.test(line)) return "this line is indented with a tab; YAML allows only spaces";
  const withLineAbove = text.slice(lineStart(text, Math.max(0, lineStart(text, offset) - 1)), offset) + after;
  if (/(?:^ *|[:-])[\u00A0\u2000-\u200B\u3000]/m.test(withLineAbove)) {
    return "this line or the one above has a no-break space or another Unicode space; use a plain one";
  }
  if (line.startsWith("```")) return "this line is a Markdown code fence; remove it";
  if (line.includes("{{")) return `${reason}; if "{{" starts a template, it has not been rendered`;
  if (reason.startsWith("missed comma")) return "a comma or a closing bracket is missing";
  if (/^expected ':'|multiline key/.test(reason))
    return 'expected "key: value" here or on the line above; is a colon, or the space after it, missing?';
  if (!/^bad indentation|^end of the stream/.test(reason)) return reason;
  if (after.startsWith(":")) {
    return 'unexpected ":"; check the indentation of this line and the one above, and quote a value that holds ": "';
  }
  if (/^[@`%,\]}]/.test(after)) return `unexpected "${after[0]}"; quote a value that starts with it`;
  if (before.trim() === "")
    return "this line does not fit the lines above it; check the indentation and colons of both";
  return "unexpected text after a complete value; if it is all one string, quote all of it";
}
