// What a user's monitor hands over is checked before it reaches the record, which every report relies on.
import * as z from "zod";
import { formatPath, type JsonPath } from "../../data/json.ts";

const locator = z.record(z.string(), z.string()).optional();
const time = z.number().min(0).max(8e15);

export const shapes = {
  monitor: z.object({
    checks: z.array(z.string().min(1)).optional(),
    whenDisruptive: z.enum(["judge", "observe", "skip"]).optional(),
    phases: z.array(z.string()),
  }),
  kind: z.object({ apiVersion: z.string().min(1), kind: z.string().min(1) }),
  interval: z
    .object({
      lane: z.string(),
      subject: z.string(),
      from: time,
      to: time,
      level: z.enum(["info", "warning", "error"]),
      message: z.string(),
      reason: z.string().optional(),
      locator,
      changes: z
        .array(z.object({ path: z.string(), before: z.string(), after: z.string(), manager: z.string().optional() }))
        .optional(),
    })
    .refine(({ from, to }) => from <= to, "it ends before it starts"),
  finding: z.object({
    message: z.string(),
    check: z.string().optional(),
    from: time.optional(),
    to: time.optional(),
    locator,
    key: z.string().optional(),
    isMinor: z.boolean().optional(),
  }),
};

export function checked<Name extends keyof typeof shapes>(name: Name, value: unknown): z.infer<(typeof shapes)[Name]> {
  const { data, error } = shapes[name].safeParse(value);
  if (!error) return data as z.infer<(typeof shapes)[Name]>;
  const { path = [], message = "" } = error.issues[0] ?? {};
  throw new Error(`it gave a bad ${name}: ${path.length > 0 ? `${formatPath(path as JsonPath)}: ` : ""}${message}`);
}

export function allChecked<Name extends "interval" | "finding">(name: Name, values: unknown) {
  if (values !== undefined && !Array.isArray(values)) throw new Error(`it must give a list of ${name}s, or nothing`);
  return (values ?? []).map((value) => checked(name, value));
}
