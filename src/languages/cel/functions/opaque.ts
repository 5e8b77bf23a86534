// Values of the extensions' own types. The library has no opaque values, so each poses as an empty protobuf message.
import { type CelValue, objectType } from "@bufbuild/cel";
import type { DescMessage } from "@bufbuild/protobuf";
import { isReflectMessage, reflect } from "@bufbuild/protobuf/reflect";
import { EmptySchema } from "@bufbuild/protobuf/wkt";

export class Opaque<T> {
  constructor(
    readonly $typeName: string,
    readonly content: T,
    private readonly same: (left: T, right: T) => boolean,
  ) {}

  /** `other` is of the same type. */
  equals(other: unknown): boolean {
    return this.same(this.content, (other as Opaque<T>).content);
  }
}

export function opaqueType<T>(typeName: string, same: (left: T, right: T) => boolean) {
  const schema: DescMessage = { ...EmptySchema, typeName };
  const holds = (value: CelValue) => isReflectMessage(value) && value.desc === schema;
  return {
    type: objectType(schema),
    holds,
    wrap: (content: T) => reflect(schema, new Opaque(typeName, content, same)),
    unwrap(value: CelValue): T {
      if (isReflectMessage(value) && holds(value)) return (value.message as Opaque<T>).content;
      throw new Error(`this needs a value of type ${typeName}`);
    },
  };
}
