// A file of another format inside a case's folder, which adds to the step whose number it carries.
import type { Warn } from "../util/errors.ts";
import type { Check } from "./checks.ts";
import type { Operation } from "./plan.ts";
import type { Runtime } from "./runtime.ts";

export interface Attachment {
  /** Must hold together with the step's own. */
  checks?(runtime: Runtime): Promise<Check[]>;
  /** Follow the step's wait. */
  operations?: Operation[];
}

export interface AttachmentContext {
  /** The case's folder. */
  directory: string;
  /** For random decisions. It is drawn anew for each run of a case, and is the same in all its steps. */
  seed: string;
  warn: Warn;
  signal?: AbortSignal;
}

/** By the end of the file's name, such as `.console.yaml`. */
export type AttachmentLoaders = Record<string, (file: string, context: AttachmentContext) => Promise<Attachment>>;
