// Command lines as Go programs read them, so that scripts written for kuttl keep working.
import { type Command, InvalidArgumentError, Option } from "commander";

/** A flag with its value, or a word that belongs to no flag. */
export interface Argument {
  option?: Option;
  words: string[];
}

/** A flag that also takes `=true` and `=false`. */
export function addSwitch(command: Command, flag: string, description: string): void {
  command.option(flag, description).addOption(new Option(flag.replace("--", "--no-")).hideHelp());
}

const truthOf = (text: string) => (/^(1|t|true)$/i.test(text) ? true : /^(0|f|false)$/i.test(text) ? false : undefined);

/** Groups the words by flag, spelling `--flag=false` and `-n=x` as commander knows them. */
export function groupArguments(options: readonly Option[], argv: readonly string[]): Argument[] {
  const grouped: Argument[] = [];
  for (let i = 0; i < argv.length; i++) {
    const word = argv[i] ?? "";
    if (word === "--") return [...grouped, ...argv.slice(i).map((rest) => ({ words: [rest] }))];
    const [, flag = "", value] = /^(--[^=]+)(?:=(.*))?$/s.exec(word) ?? /^(-\w)(?:=?(.+))?$/s.exec(word) ?? [];
    const option = options.find(({ long, short }) => long === flag || short === flag);
    if (!option) grouped.push({ words: [word] });
    else if (option.required)
      grouped.push({ option, words: [flag, ...(value === undefined ? argv.slice(++i, i + 1) : [value])] });
    else {
      const truth = value === undefined ? undefined : truthOf(value);
      grouped.push({ option, words: [truth === undefined ? word : truth ? flag : flag.replace("--", "--no-")] });
    }
  }
  return grouped;
}

export function wholeNumber(text: string): number {
  if (/^[-+]?\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}

export function notBlank(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It cannot be blank.");
  return text;
}

/** One line of CSV, where double quotes protect a comma. */
function commaSeparated(text: string): string[] {
  const fields = text.match(/(?<=^|,)(?:"(?:[^"]|"")*"(?=,|$)|[^,]*)/g) ?? [];
  return fields.map((field) => (/^".*"$/s.test(field) ? field.slice(1, -1).replaceAll('""', '"') : field));
}

/** For a flag that may be repeated, or given a list with commas. */
export function appendList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...(text === "" ? [] : commaSeparated(text))];
}

/** `k=v,k=v`. With a single `=` it is one pair, whose value may hold commas. */
export function splitPairs(text: string): [string, string][] | undefined {
  const isOnePair = text.indexOf("=") === text.lastIndexOf("=");
  const pairs = isOnePair ? [text.replace(/^"+|"+$/g, "")] : commaSeparated(text);
  if (!pairs.every((pair) => pair.includes("="))) return undefined;
  return pairs.map((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]);
}

export function labelSet(text: string): Map<string, string> {
  const pairs = (text.trim() === "" ? [] : text.split(",")).map((pair): [string, string] => {
    const [, key, value = ""] = /^\s*([\w./-]+)\s*=\s*([\w.-]*)\s*$/.exec(pair) ?? [];
    if (key === undefined) throw new InvalidArgumentError("It must be labels, such as os=linux,size=small.");
    return [key, value];
  });
  return new Map(pairs);
}
