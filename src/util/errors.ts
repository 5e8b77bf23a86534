/** A place in one of the user's files. Lines count from 1. */
export interface Source {
  file: string;
  line?: number;
}

/** An expected failure. Its message is all that the user needs, so it is shown without a stack trace. */
export class UserError extends Error {
  constructor(
    message: string,
    readonly source?: Source,
  ) {
    super(message);
  }
}

/** Warnings that are `folded` and have the same message are shown as one line, with a count. */
export type Warn = (message: string, source?: Source, options?: { folded?: boolean }) => void;

export function formatSource({ file, line }: Source): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function messageOf(error: unknown): string {
  // A connection tried on several addresses fails with an empty message and one cause for each.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export const isOutOfRoom = (error: unknown) => ["ENOSPC", "EDQUOT", "EFBIG"].includes(codeOf(error) ?? "");

/** Node's `ENOENT: no such file or directory, open 'x'`, cut to the part that people read. */
export function reasonOf(error: unknown): string {
  const message = messageOf(error);
  return /^E[A-Z]+: ([^,]+),/.exec(message)?.[1] ?? message;
}

/** Returns undefined if the work throws. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** If the work throws, tells the user `what: reason`. */
export function orFail<T>(what: string, work: () => T, source?: Source): T {
  try {
    return work();
  } catch (error) {
    throw new UserError(`${what}: ${reasonOf(error)}`, source);
  }
}
