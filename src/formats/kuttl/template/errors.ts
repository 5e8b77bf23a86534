/** Why rendering stopped. The message is a byte string, like all text in this folder (see go/text.ts). */
export class TemplateError extends Error {
  line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }
}

/** A failure that Go has too, and that Sprig's lenient functions hide. Our own refusals are never hidden. */
export class GoFailure extends TemplateError {}

export function unsupported(what: string): TemplateError {
  return new TemplateError(`seatrial does not support ${what}`);
}

/** Gives an error the line it came from, unless it has one. */
export function locate(error: unknown, line: number | undefined): unknown {
  // Calls are kept shallow, but V8's pattern matching has a stack too, which a run of millions of bytes can fill.
  if (error instanceof RangeError && error.message.includes("call stack")) {
    return new TemplateError("a single word or literal here is too long to process", line);
  }
  if (error instanceof TemplateError) error.line ??= line;
  return error;
}

export function orElse<T>(attempt: () => T, fallback: T): T {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof GoFailure) return fallback;
    throw error;
  }
}
