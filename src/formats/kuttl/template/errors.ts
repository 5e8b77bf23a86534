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

export function orElse<T>(attempt: () => T, fallback: T): T {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof GoFailure) return fallback;
    throw error;
  }
}
