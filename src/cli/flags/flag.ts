// A flag is described once. Parsing, the help, the manual's reference and the rerun command all read that.

export interface Flag<Value> {
  /** As commander spells it, such as `-n, --namespace <name>`. Without a value it is a switch. */
  spec: string;
  help: string;
  parse?(text: string, earlier: Value | undefined): Value;
  choices?: readonly (Value & string)[];
  default?: Value;
  /** The value if the flag is given without one. */
  preset?: Value;
  /** Like `preset`, but only one of its choices is taken for its value, so that the flag may stand before an operand. */
  bare?: string;
  /** Other flags, by their long names. */
  conflicts?: string[];
  /** The help of `--no-NAME`, which gives `false`. */
  negated?: string;
  hidden?: boolean;
  /** The command that reruns a case leaves the flag out, or has its value without secrets. */
  rerun?: false | ((text: string) => string);
  /** It is about this machine, so pods do not get it. */
  isLocal?: boolean;
}

/** A flag for each field, under one heading of the help. */
export interface Group<Fields> {
  heading: string;
  flags: { [Key in keyof Fields]-?: Flag<Exclude<Fields[Key], undefined>> };
}

export type Groups = Record<string, { heading: string; flags: Record<string, Flag<unknown>> }>;

type FieldsOf<Flags> = { [Key in keyof Flags]?: Flags[Key] extends Flag<infer Value> ? Value : never };

/** What a command's action gets: the fields of each group, by the group's name. */
export type Input<Of extends Groups> = { [Name in keyof Of]: FieldsOf<Of[Name]["flags"]> } & {
  operands: string[];
  given: Argument[];
};

/** A flag with its value, or a word that belongs to no flag. */
export interface Argument {
  words: string[];
  flag?: Flag<unknown> & { group: string };
}

type More<Value> = Partial<Flag<Value>>;

export const toggle = (spec: string, help: string, more?: More<boolean>): Flag<boolean> => ({ spec, help, ...more });

export const text = (spec: string, help: string, more?: More<string>): Flag<string> => ({ spec, help, ...more });

export function value<Value>(
  spec: string,
  help: string,
  parse: (text: string, earlier: Value | undefined) => Value,
  more?: More<NoInfer<Value>>,
): Flag<Value> {
  return { spec, help, parse, ...more };
}

export function choice<const Value extends string>(
  spec: string,
  help: string,
  choices: readonly Value[],
  more?: More<NoInfer<Value>>,
): Flag<Value> {
  return { spec, help, choices, ...more };
}

/** Some flags of a group, and perhaps others. */
export function some<Flags extends object, Key extends keyof Flags, Others extends object = Record<never, never>>(
  { heading, flags }: { heading: string; flags: Flags },
  keys: Key[],
  others?: Others,
) {
  const picked = Object.fromEntries(keys.map((key) => [key, flags[key]]));
  return { heading, flags: { ...picked, ...others } as Pick<Flags, Key> & Others };
}

export const longName = ({ spec }: { spec: string }) => /--[\w-]+/.exec(spec)?.[0] ?? "";
export const takesValue = ({ spec }: { spec: string }) => spec.includes("<");
export const isSwitch = ({ spec }: { spec: string }) => !/[<[]/.test(spec);
