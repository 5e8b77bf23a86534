import { deepEqual, goKindOf, typeOf } from "../go/values.ts";
import { constantTime, fn } from "./signature.ts";

export const reflection = constantTime({
  typeOf: fn(["any"], typeOf),
  typeIs: fn(["string", "any"], (type, value) => typeOf(value) === type),
  typeIsLike: fn(["string", "any"], (type, value) => [type, `*${type}`].includes(typeOf(value))),
  kindOf: fn(["any"], goKindOf),
  kindIs: fn(["string", "any"], (kind, value) => goKindOf(value) === kind),
  deepEqual: fn(["any", "any"], deepEqual),
});
