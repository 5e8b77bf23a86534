// How a template function declares its Go parameters. The caller checks arguments against them.
import { capitalized } from "../../../util/words.ts";
import type { GoTime } from "../go/time.ts";
import type { Dict, GoValue } from "../go/values.ts";
import type { Version } from "../go/version.ts";

interface ParameterTypes {
  any: GoValue;
  string: string;
  bool: boolean;
  float64: number;
  /** Go's int as a count or a position, where precision past 2^53 makes no difference. */
  int: number;
  exactInt: bigint;
  uint32: number;
  duration: bigint;
  dict: Dict;
  time: GoTime;
  version: Version;
}

export type Parameter = keyof ParameterTypes;
type Arguments<P extends readonly Parameter[]> = { -readonly [I in keyof P]: ParameterTypes[P[I]] };

export interface TemplateFunction {
  parameters: readonly Parameter[];
  /** The type of any number of further arguments. */
  rest?: Parameter;
  /** Arguments after the first one with this truth are not evaluated. */
  stopsAt?: boolean;
  /** Its work does not grow with its arguments, so their size is not charged to the limit on steps. */
  isConstantTime?: boolean;
  run(values: GoValue[]): GoValue;
}

export type Functions = Record<string, TemplateFunction>;

export function fn<const P extends readonly Parameter[]>(
  parameters: P,
  run: (...values: Arguments<P>) => GoValue,
): TemplateFunction {
  return { parameters, run: (values) => run(...(values as Arguments<P>)) };
}

/** The further arguments arrive last, as one array. */
export function variadic<const P extends readonly Parameter[], R extends Parameter>(
  parameters: P,
  rest: R,
  run: (...values: [...Arguments<P>, ParameterTypes[R][]]) => GoValue,
): TemplateFunction {
  const fixed = parameters.length;
  return {
    parameters,
    rest,
    run: (values) => run(...(values.slice(0, fixed) as Arguments<P>), values.slice(fixed) as ParameterTypes[R][]),
  };
}

export function constantTime(functions: Functions): Functions {
  return Object.fromEntries(Object.entries(functions).map(([name, f]) => [name, { ...f, isConstantTime: true }]));
}

/** Adds `mustFirst` beside `first`, for functions whose two forms fail alike. */
export function withMustForms(functions: Functions): Functions {
  const must = (name: string) => `must${capitalized(name)}`;
  return { ...functions, ...Object.fromEntries(Object.entries(functions).map(([name, f]) => [must(name), f])) };
}
