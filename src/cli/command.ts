// From a command's description to commander.

import { type Command, Option } from "commander";
import type { RunConfig } from "../config/run-config.ts";
import type { TestOrder } from "../runner/selection/test-order.ts";
import type { SessionOptions } from "../runner/session.ts";
import { withoutUndefined } from "../util/fields.ts";
import { negationOf } from "./arguments.ts";
import type { Argument, Flag, Groups, Input } from "./flags/flag.ts";
import { isSwitch, longName } from "./flags/flag.ts";

/** What surrounds a run of `test` in a pod or under Sonobuoy. */
export interface Host extends Pick<SessionOptions, "reporters" | "secrets"> {
  config?: RunConfig;
  order?: TestOrder;
}

export interface Context {
  host: Host;
  runProgram(argv: string[], host: Host): Promise<number>;
}

export interface CommandSpec<Of extends Groups = Groups> {
  /** With those of the commands that hold it, such as `history import`. */
  name: string;
  description: string;
  usage?: string;
  /** Each as commander spells it, with its help. */
  operands?: Record<string, string>;
  groups?: Of;
  /** The flags that `--help` shows, if not all. */
  common?: string[];
  /** Each command line, with what it does. */
  examples?: Record<string, string>;
  hidden?: boolean;
  /** Flags after the first operand are operands too. */
  passesThrough?: boolean;
  /** The exit code if the action throws, for a command that stands in for another tool. */
  errorCode?: number;
  /** Returns the exit code, or nothing for success. */
  action?(input: Input<Of>, context: Context): unknown;
}

export const command = <Of extends Groups>(spec: CommandSpec<Of>) => spec as unknown as CommandSpec;

/** A group without a heading of its own. */
export const options = <Flags extends object>(flags: Flags) => ({ heading: "Options:", flags });

// commander takes a name that starts with "no-" for the negation of another.
const optionFor = ({ spec, help }: Flag<unknown>) => Object.assign(new Option(spec, help), { negate: false });

function optionsFor(flag: Flag<unknown>): Option[] {
  const option = optionFor(flag).hideHelp(flag.hidden ?? false);
  if (flag.parse) option.argParser(flag.parse);
  if (flag.choices) option.choices(flag.choices);
  if (flag.default !== undefined) option.default(flag.default);
  if (flag.preset !== undefined) option.preset(flag.preset);
  option.conflicts((flag.conflicts ?? []).map((other) => new Option(other).attributeName()));
  if (!isSwitch(flag) && !flag.negated) return [option];
  return [option, new Option(negationOf(longName(flag)), flag.negated).hideHelp(!flag.negated)];
}

export function addCommand(parent: Command, spec: CommandSpec): Command {
  const { name, description, operands = {}, groups = {}, common, examples, hidden } = spec;
  const added = parent.command(name.replace(/.* /, ""), { hidden }).description(description).enablePositionalOptions();
  if (spec.usage) added.usage(spec.usage);
  if (spec.passesThrough) added.passThroughOptions();
  for (const [operand, help] of Object.entries(operands)) added.argument(operand, help);
  for (const { heading, flags } of Object.values(groups))
    for (const option of Object.values(flags).flatMap(optionsFor)) added.addOption(option.helpGroup(heading));
  if (common) {
    const rare = added.options.filter((option) => !option.hidden && !common.includes(option.long ?? ""));
    for (const option of rare) option.hideHelp();
    added.option("--help-all", `show all ${rare.length + common.length} flags`).on("option:help-all", () => {
      for (const option of rare) option.hideHelp(false);
      added.help();
    });
  }
  const lines = Object.entries(examples ?? {}).map(([line, what]) =>
    `  # ${what}\n  seatrial ${name} ${line}`.trimEnd(),
  );
  return examples ? added.addHelpText("after", `\nExamples:\n${lines.join("\n")}`) : added;
}

export function inputOf(parsed: Command, groups: Groups, given: Argument[]): Input<Groups> {
  const values = parsed.optsWithGlobals();
  const fieldsOf = (flags: Groups[string]["flags"]) =>
    withoutUndefined(
      Object.fromEntries(Object.entries(flags).map(([key, flag]) => [key, values[optionFor(flag).attributeName()]])),
    );
  const entries = Object.entries(groups).map(([name, { flags }]) => [name, fieldsOf(flags)]);
  return { ...Object.fromEntries(entries), operands: parsed.args, given };
}
