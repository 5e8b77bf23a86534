import { createInterface } from "node:readline";
import { UserError } from "../util/errors.ts";
import { unlessAborted } from "../util/time.ts";
import type { Ask } from "./machine/machine.ts";

/** Waits for Enter on standard input. One reader serves all questions, since a pipe may hold several answers. */
export function keyboard(tell: (text: string) => void): { ask: Ask; close(): void } {
  let reader: ReturnType<typeof createInterface> | undefined;
  let lines: AsyncIterator<string> | undefined;
  return {
    async ask(message, signal) {
      tell(`${message}\nEXECUTE ACTION AND PRESS ENTER`);
      reader ??= createInterface({ input: process.stdin });
      lines ??= reader[Symbol.asyncIterator]();
      const { done } = await unlessAborted(lines.next(), signal);
      if (done) throw new UserError(`the test waits for Enter after "${message}", and standard input is closed`);
    },
    close: () => reader?.close(),
  };
}
