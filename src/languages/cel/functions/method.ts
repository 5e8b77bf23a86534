import { type CelInput, CelScalar, type CelType, type CelValue, celMethod } from "@bufbuild/cel";

type Arguments<Types extends readonly CelType[]> = { [I in keyof Types]: CelValue<Types[I]> };

/** A method whose body takes its receiver, the first of `types`, as an argument. */
export function method<const Types extends readonly [CelType, ...CelType[]]>(
  name: string,
  types: Types,
  body: (...args: Arguments<Types>) => CelInput,
) {
  const [receiver, ...parameters] = types;
  return celMethod(name, receiver, parameters, CelScalar.DYN, function (...args) {
    return body(...([this, ...args] as Arguments<Types>));
  });
}
