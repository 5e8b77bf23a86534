import { formatSource, messageOf, UserError } from "../../../util/errors.ts";

/** Why a pull failed. Pods can read the message, so it quotes no reply but a registry's own errors. */
export class PullError extends Error {
  constructor(
    /** `down`: nothing answered. `refused`: other credentials might do. */
    readonly kind: "down" | "refused" | "missing" | "failed",
    message: string,
  ) {
    super(message);
  }
}

export function describeError(error: unknown): string {
  const source = error instanceof UserError && error.source;
  return source ? `${formatSource(source)}: ${messageOf(error)}` : messageOf(error);
}
