// This folder does what parts of Go's standard library do, for the formats whose own tools are written in Go.

/** An error from Go-compatible code. The message is a byte string, like all text in this folder (see text.ts). */
export class GoError extends Error {
  /** `line` is in the template, once that is known. */
  constructor(
    message: string,
    public line?: number,
  ) {
    super(message);
  }
}

/** A failure that Go has too, and that Sprig's lenient functions hide. Our own refusals are never hidden. */
export class GoFailure extends GoError {}

export function unsupported(what: string): GoError {
  return new GoError(`seatrial does not support ${what}`);
}

export function orElse<T>(work: () => T, fallback: T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof GoFailure) return fallback;
    throw error;
  }
}
