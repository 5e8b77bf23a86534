// What the schemas are made of.
import * as z from "zod";
import { parseDuration } from "../../util/duration.ts";

export const text = z.string();
export const texts = z.array(text);
export const whole = z.int();
export const flag = z.boolean();
export const labels = z.record(text, text);
export const atLeast = (least: number) => whole.min(least, `it must be at least ${least}`);
export const oneOrMore = z.union([text, texts], { error: "it must be text, or a list of texts" });

/** Kept as written, so that a null in it still counts. */
export const partialObject = z.unknown().meta({ type: "object" });

const durationError = "it must be a duration, such as 5s or 1m30s, or a number of seconds";
export const duration = z
  .union([z.number().min(0), text], { error: durationError })
  .refine((value) => parseDuration(String(value)) !== undefined, durationError);

export const toMs = (value: number | string | undefined) =>
  value === undefined ? undefined : parseDuration(String(value));

/** Every field optional, and no others. */
export const fields = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();

/** The fields that only `apiVersion: seatrial/v1` has. */
export const extensions = z.registry();

export function ours<Schema extends z.ZodType>(schema: Schema, description: string): Schema {
  const described = schema.describe(description);
  extensions.add(described);
  return described;
}
