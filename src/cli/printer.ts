import { defuse } from "../report/screen.ts";
import { oneLine } from "../report/text.ts";
import { formatSource } from "../util/errors.ts";
import type { Printer } from "../util/printer.ts";
import { printError } from "./exit.ts";

function write(text: string): boolean {
  process.stdout.write(defuse(text));
  return defuse(text) === text;
}

const say = (text: string) => void process.stderr.write(defuse(`${oneLine(text)}\n`));

export const printer: Printer = {
  print: (lines) => write(lines.map((line) => `${oneLine(line)}\n`).join("")),
  write,
  // An escape spoils a workflow command, and leaves the JSON's value as it is.
  writeJson: (json) => write(`${json.replaceAll("#[", "\\u0023[")}\n`),
  say,
  warn: (message, source) => say(`warning: ${source ? `${formatSource(source)}: ` : ""}${message}`),
  error: printError,
};
