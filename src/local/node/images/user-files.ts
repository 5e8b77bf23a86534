// Reading the settings of Docker and podman. Most of their files do not exist, and some are root's alone.
import { accessSync, constants, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { z } from "zod";
import { attempt, UserError } from "../../../util/errors.ts";
import { readText } from "../../../util/text.ts";

export const configHome = () => process.env.XDG_CONFIG_HOME || join(homedir(), ".config");

export const isReadable = (file: string) => attempt(() => accessSync(file, constants.R_OK) ?? true) === true;

export function filesIn(folder: string, ending: string): string[] {
  const names = attempt(() => readdirSync(folder)) ?? [];
  return names
    .filter((name) => name.endsWith(ending))
    .sort()
    .map((name) => join(folder, name));
}

export function readSettings<T>(file: string, schema: z.ZodType<T>, parse: (text: string) => unknown): T | undefined {
  const text = isReadable(file) ? readText(file) : "";
  if (!text.trim()) return undefined;
  let value: unknown;
  try {
    value = parse(text);
  } catch (error) {
    // The parser's message quotes the file, which may hold passwords.
    throw new UserError("the file has a syntax error", { file, line: (error as { line?: number }).line });
  }
  const { data, error } = schema.safeParse(value);
  const [issue] = error?.issues ?? [];
  if (issue) throw new UserError(`${issue.path.join(".")}: ${issue.message}`, { file });
  return data;
}
