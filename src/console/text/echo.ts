// Recognises our own commands when the device repeats them. An echo is never required: passwords have none.

export interface Echo {
  /** Where in the line it starts. It runs to the line's end. */
  start: number;
  isComplete: boolean;
}

const mostRemembered = 32;
// An echo that stops short on a line of fewer characters than this was not wrapped.
const narrowestTerminal = 38;

export class Echoes {
  /** What is yet to be echoed, oldest first, without white space: terminals add their own when they wrap. */
  #awaited: string[] = [];
  /** A line editor shows again, after its prompt, what was typed ahead and has been echoed once. */
  #seen: string[] = [];

  expect(command: string): void {
    const lines = command.split(/[\r\n]/).map((line) => line.replace(/[\s\p{Cc}]/gu, ""));
    this.#awaited = [...this.#awaited, ...lines.filter(Boolean)].slice(-mostRemembered);
  }

  /** The device has answered, so whatever it has not echoed it never will. */
  forget(): void {
    this.#awaited = [];
    this.#seen = [];
  }

  /** `typedAt` is how long the line was when we typed, and `promptEnd` gives where a prompt in it ends. */
  find(line: string, isWhole: boolean, typedAt: number, promptEnd: () => number | undefined): Echo | undefined {
    for (const [i, command] of this.#awaited.entries()) {
      for (
        let start = line.indexOf(command.charAt(0));
        start !== -1;
        start = line.indexOf(command.charAt(0), start + 1)
      ) {
        const before = start === typedAt ? "" : line.charAt(start - 1);
        const length = /\w/.test(before) ? undefined : echoedLength(line, start, command);
        if (length === undefined) continue;
        const isComplete = length === command.length;
        const mayContinue = before.trim() === "" && (!isWhole || (line.length >= narrowestTerminal && length > 4));
        if (!isComplete && !mayContinue) continue;
        if (isWhole) this.#cross(i, command, length);
        return { start, isComplete };
      }
    }
    const start = this.#seen.length > 0 ? promptEnd() : undefined;
    if (start === undefined) return undefined;
    const isRepeat = this.#seen.some((command) => echoedLength(line, start, command) === command.length);
    return isRepeat ? { start, isComplete: true } : undefined;
  }

  #cross(index: number, command: string, length: number): void {
    this.#awaited.splice(0, index + 1, ...(length < command.length ? [command.slice(length)] : []));
    this.#seen = [...this.#seen, command].slice(-mostRemembered);
  }
}

/** How much of the command the rest of the line spells, or nothing if it holds anything else. */
function echoedLength(line: string, start: number, command: string): number | undefined {
  let length = 0;
  for (let at = start; at < line.length; at++) {
    const character = line.charAt(at);
    if (character === command[length]) length++;
    // At the right margin, readline writes a character, returns, and writes it again.
    else if (character.trim() !== "" && !(line[at - 1] === "\r" && character === command[length - 1])) return undefined;
  }
  return length;
}
