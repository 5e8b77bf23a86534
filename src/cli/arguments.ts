// Command lines as Go programs read them, so that scripts written for kuttl keep working.

import type { Rerun } from "../config/overrides.ts";
import { standsInForChainsaw, standsInForKuttl } from "./exit.ts";
import type { Argument, Groups } from "./flags/flag.ts";
import { longName, takesValue } from "./flags/flag.ts";

const truthOf = (text: string) => (/^(1|t|true)$/i.test(text) ? true : /^(0|f|false)$/i.test(text) ? false : undefined);

/** Groups the words by flag, spelling `--flag=false` and `-n=x` as commander knows them. */
export function groupArguments(groups: Groups, argv: readonly string[]): Argument[] {
  const flags = Object.entries(groups).flatMap(([group, { flags }]) =>
    Object.values(flags).map((flag) => ({ ...flag, group })),
  );
  const grouped: Argument[] = [];
  for (let i = 0; i < argv.length; i++) {
    const word = argv[i] ?? "";
    if (word === "--") return [...grouped, ...argv.slice(i).map((rest) => ({ words: [rest] }))];
    const [, name = "", value] = /^(--[^=]+)(?:=(.*))?$/s.exec(word) ?? /^(-\w)(?:=?(.+))?$/s.exec(word) ?? [];
    const flag = flags.find(({ spec }) => spec.split(/,? /).includes(name));
    if (!flag) grouped.push({ flag: flags.find((one) => negationOf(longName(one)) === word), words: [word] });
    else if (flag.bare !== undefined) {
      const given = value ?? (flag.choices?.some((one) => one === argv[i + 1]) ? argv[++i] : undefined) ?? "true";
      const truth = truthOf(given);
      if (truth !== false) grouped.push({ flag, words: [`${name}=${truth ? flag.bare : given}`] });
    } else if (takesValue(flag))
      grouped.push({ flag, words: [name, ...(value === undefined ? argv.slice(++i, i + 1) : [value])] });
    else {
      const truth = value === undefined ? undefined : truthOf(value);
      grouped.push({ flag, words: [truth === undefined ? word : truth ? name : negationOf(name)] });
    }
  }
  return grouped;
}

export const negationOf = (name: string) => name.replace("--", "--no-");

/** The flags that were given, for the command that reruns one case. */
export function rerunOf(command: string, given: Argument[]): Rerun {
  const program = standsInForKuttl ? ["kubectl", "kuttl"] : [standsInForChainsaw ? "chainsaw" : "seatrial"];
  const options = given.flatMap(({ flag, words }) => {
    if (!flag || flag.rerun === false) return [];
    return flag.rerun ? [longName(flag), flag.rerun(words[1] ?? "")] : words;
  });
  return { command: [...program, command], options };
}
