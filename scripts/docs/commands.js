// The reference of the command line, from the table of commands and flags.
import { negationOf } from "../../src/cli/arguments.ts";
import { longName } from "../../src/cli/flags/flag.ts";
import { code, linkTo, sentence, table } from "./markdown.js";

// So few flags are quicker to read again than to look up.
const maxRepeated = 4;

export function commandSections(commands) {
  const shown = commands.filter(({ action, hidden }) => action && !hidden);
  const firstSection = new Map();
  const index = shown.map(({ name, description }) => [linkTo(name), sentence(description)]);
  return [table(["Command", "Does"], index), shown.map((command) => commandSection(command, firstSection))];
}

function commandSection({ name, description, usage, operands = {}, groups = {}, examples = {} }, firstSection) {
  const byHeading = new Map();
  for (const { heading, flags } of Object.values(groups))
    byHeading.set(heading, [
      ...(byHeading.get(heading) ?? []),
      ...Object.values(flags).filter(({ hidden }) => !hidden),
    ]);
  const words = usage ?? [byHeading.size > 0 && "[options]", ...Object.keys(operands)].filter(Boolean).join(" ");
  const lines = Object.entries(examples).map(([line, what]) => `\n# ${what}\nseatrial ${name} ${line}`);
  const operandRows = Object.entries(operands).map(([operand, help]) => [code(operand), sentence(help)]);
  const parts = [...byHeading].map(([heading, flags]) => flagSection(name, heading, flags, firstSection));
  const shared = parts.flatMap(({ shared }) => shared);
  return [
    `## ${name}`,
    sentence(description),
    ["```sh", `seatrial ${name} ${words}`.trim(), ...lines, "```"].join("\n"),
    operandRows.length > 0 && table(["Argument", "Meaning"], operandRows),
    shared.length > 0 && `Flags that it shares with other commands:\n\n${shared.join("\n")}`,
    parts.map(({ own }) => own),
  ];
}

/** Describes the flags that are new, and links to the section that described the others. */
function flagSection(command, heading, flags, firstSection) {
  const [, title, note] = /^(.*?)(?: \((.*)\))?:$/.exec(heading);
  const section = { heading: `${command}: ${title}`, size: 0 };
  const keyOf = ({ spec, help }) => `${spec} ${help}`;
  const known = flags.filter((flag) => firstSection.has(keyOf(flag)));
  const linked = known.length > maxRepeated ? known : [];
  const own = flags.filter((flag) => !linked.includes(flag));
  section.size = own.length;
  for (const flag of own) if (!known.includes(flag)) firstSection.set(keyOf(flag), section);
  const shared = [...new Set(linked.map((flag) => firstSection.get(keyOf(flag))))].map((other) => {
    const names = linked.filter((flag) => firstSection.get(keyOf(flag)) === other).map((flag) => code(longName(flag)));
    const link = linkTo(other.heading, other.heading);
    return names.length === other.size ? `- All of ${link}` : `- From ${link}: ${names.join(", ")}`;
  });
  const rows = own.flatMap(flagRows);
  return {
    shared,
    own: rows.length > 0 && [`### ${section.heading}`, sentence(note), table(["Flag", "Meaning"], rows)],
  };
}

function flagRows(flag) {
  const { spec, help, choices, preset, conflicts, negated } = flag;
  const notes = [
    sentence(help),
    choices && `One of ${choices.map(code).join(", ")}.`,
    flag.default !== undefined && `Default: ${code(flag.default)}.`,
    preset !== undefined && `Without a value: ${code(preset)}.`,
    conflicts && `Not with ${conflicts.map(code).join(" or ")}.`,
  ];
  const row = [code(spec), notes.filter(Boolean).join(" ")];
  return negated ? [row, [code(negationOf(longName(flag))), sentence(negated)]] : [row];
}
