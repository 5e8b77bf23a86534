import { GoFailure, GoError as TemplateError, unsupported } from "../go/errors.ts";

export { GoFailure, TemplateError, unsupported };

/** Gives an error the line it came from, unless it has one. */
export function locate(error: unknown, line: number | undefined): unknown {
  // Calls are kept shallow, but V8's pattern matching has a stack too, which a run of millions of bytes can fill.
  if (error instanceof RangeError && error.message.includes("call stack")) {
    return new TemplateError("a single word or literal here is too long to process", line);
  }
  if (error instanceof TemplateError) error.line ??= line;
  return error;
}
