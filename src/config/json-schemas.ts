// JSON Schemas for editors, from the schemas that the loader itself uses.

import * as z from "zod";
import { extendedVersion } from "../formats/kuttl/documents.ts";
import { testAssert, testFile, testStep } from "../formats/kuttl/schema.ts";
import { UserError } from "../util/errors.ts";
import { testSuite } from "./schema.ts";

const kinds = { TestSuite: testSuite, TestStep: testStep, TestAssert: testAssert, TestFile: testFile };

/** By name: one for each kind, and `step`, for the files of a case, whose documents may be of any kind. */
export function jsonSchemas(): Record<string, object> {
  const ofKinds = Object.entries(kinds).map(([kind, schema]) => {
    const apiVersion = z.enum([extendedVersion, "kuttl.dev/v1beta1", "kudo.dev/v1beta1", "kudo.k8s.io/v1alpha1"]);
    const exact = (schema as z.ZodObject).extend({ apiVersion, kind: z.literal(kind) });
    return [kind, { title: kind, ...z.toJSONSchema(exact, { target: "draft-7" }) }] as const;
  });
  const allOf = ofKinds.map(([kind, { $schema: _dialect, ...schema }]) => ({
    if: { required: ["kind"], properties: { kind: { const: kind } } },
    // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
    then: schema,
  }));
  const step = { $schema: ofKinds[0]?.[1].$schema, title: "A step's file", type: "object", allOf };
  return { ...Object.fromEntries(ofKinds.map(([kind, schema]) => [kind.toLowerCase(), schema])), step };
}

export function jsonSchemaNamed(name: string): object {
  const schemas = new Map(Object.entries(jsonSchemas()));
  const schema = schemas.get(name.toLowerCase());
  if (!schema) throw new UserError(`there is no schema "${name}"; there are ${[...schemas.keys()].join(", ")}`);
  return schema;
}
