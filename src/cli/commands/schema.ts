import { jsonSchemas } from "../../formats/kuttl/json-schemas.ts";
import { UserError } from "../../util/errors.ts";

export function printSchema(name: string): void {
  const schemas = new Map(Object.entries(jsonSchemas()));
  const schema = schemas.get(name.toLowerCase());
  if (!schema) throw new UserError(`there is no schema "${name}"; there are ${[...schemas.keys()].join(", ")}`);
  console.log(JSON.stringify(schema, null, 2));
}
