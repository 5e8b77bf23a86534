// `${name}` in a command. Only a name that the dialogue declares is one, so `${HOME}` reaches the device as it is.
import { type Source, UserError } from "../../util/errors.ts";

type Names = { has(name: string): boolean };

const placeholder = /\$(\$?)\{(\w+)\}/g;

export function namesIn(text: string): string[] {
  return [...text.matchAll(placeholder)].flatMap(([, escaped, name = ""]) => (escaped ? [] : name));
}

export function fillIn(text: string, declared: Names, lookUp: (name: string) => string): string {
  return text.replace(placeholder, (whole, escaped: string, name: string) => {
    if (!declared.has(name)) return whole;
    return escaped ? whole.slice(1) : lookUp(name);
  });
}

/**
 * A local command never has a value written into it: the shell gets it as a variable. This puts double quotes
 * around those that have none, so that each stays one word.
 */
export function quoteVariables(script: string, declared: Names): string {
  // One entry for each `$(` that is open, inside which quoting starts afresh.
  const inQuotes = [false];
  const piece = /\\.|\$?\$\{(\w+)\}|\$\(|[()"']/gsy;
  let result = "";
  for (let at = 0; at < script.length; ) {
    piece.lastIndex = at;
    const [found = script.charAt(at), name] = piece.exec(script) ?? [];
    const isQuoted = inQuotes.at(-1);
    const closingQuote = found === "'" && !isQuoted ? script.indexOf("'", at + 1) : -1;
    const text = closingQuote === -1 ? found : script.slice(at, closingQuote + 1);
    at += text.length;
    if (text === '"') inQuotes[inQuotes.length - 1] = !isQuoted;
    else if (text === "$(" || (text === "(" && !isQuoted)) inQuotes.push(false);
    else if (text === ")" && !isQuoted && inQuotes.length > 1) inQuotes.pop();
    if (name === undefined || !declared.has(name)) result += text;
    else if (text.startsWith("$$")) result += text.slice(1);
    else result += isQuoted ? text : `"${text}"`;
  }
  return result;
}

const readsAsCode =
  /(?:^|[\s;&|(`/])(?:eval|trap|let|ssh|su|(?:ba|da|a|k|z)?sh(?=\s+-\w*c|\s*(?:$|[<;&|)])))(?![\w.-])|\$\(\(/m;
const commandWord = /(?:^|[;&|(`]|\b(?:then|do|else|exec)\s)[^\S\n]*"?\$\{(\w+)\}/gm;

/** Refuses a local command that would itself hand the device's text to a shell. */
export function refuseCapturesAsCode(script: string, isCaptured: (name: string) => boolean, source?: Source): void {
  // What is in single quotes reaches an inner shell as a variable's name, not as its value.
  const expanded = script.replace(/\\.|"(?:\\.|[^"\\])*"|'[^']*'/gs, (part) => (part.startsWith("'") ? "''" : part));
  const unquoted = expanded.replace(/"(?!\$\{\w+\}")(?:\\.|[^"\\])*"/gs, (part) => (/\$\(|`/.test(part) ? part : '""'));
  const name = readsAsCode.test(unquoted)
    ? namesIn(expanded).find(isCaptured)
    : [...unquoted.matchAll(commandWord)].map(([, word = ""]) => word).find(isCaptured);
  if (name === undefined) return;
  throw new UserError(
    `this LOCAL command would run the device's text, \${${name}}, as code; pass it to a program as an argument`,
    source,
  );
}
