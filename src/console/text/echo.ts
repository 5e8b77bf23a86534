// Recognises our own commands when the device repeats them. An echo is never required: passwords have none.

export interface Echo {
  /** The command, without white space. */
  command: string;
  /** Where in the line it starts, if it runs from there to the line's end. Otherwise other text cuts it short. */
  start?: number;
  /** False if it may as well be output that happens to hold the command. */
  isSure: boolean;
}

/** A line from the device, as far as it has come. */
export interface DeviceLine {
  text: string;
  isWhole: boolean;
  /** How long it was when we last typed, if we typed on this line. */
  typedAt?: number;
  /** Where a prompt ends in the line, or in a start of it. */
  promptEndIn(text: string): number | undefined;
}

export const maxPrompt = 256;
const maxCompared = 32;
const maxRemembered = 10_000;
// An echo that stops short on a line of fewer characters than this was not wrapped.
const minTerminalWidth = 38;

/** Terminals add white space of their own when they wrap. */
export const stripSpace = (text: string) => text.replace(/[\s\p{Cc}]/gu, "");

export class Echoes {
  /** What is yet to be echoed, oldest first. */
  #awaited: string[] = [];
  /** A line editor shows again, after its prompt, what was typed ahead and has been echoed once. */
  #seen: string[] = [];

  expect(command: string): void {
    for (const line of command.split(/[\r\n]/).map(stripSpace)) if (line !== "") this.#awaited.push(line);
    if (this.#awaited.length > 2 * maxRemembered) this.#awaited = this.#awaited.slice(-maxRemembered);
  }

  /** The device has answered, so whatever it has not echoed it never will. */
  forget(): void {
    this.#awaited = [];
    this.#seen = [];
  }

  find(line: DeviceLine): Echo | undefined {
    if (this.#awaited.length + this.#seen.length === 0) return undefined;
    return this.#findToEnd(line) ?? this.#findRedrawn(line) ?? this.#findCutShort(line);
  }

  /** Echoes come in order, unless the device gave none for the older commands. */
  *#candidates(): Generator<[number, string]> {
    const { length } = this.#awaited;
    for (let i = 0; i < length; i = i + 1 === maxCompared ? Math.max(i + 1, length - maxCompared) : i + 1) {
      yield [i, this.#awaited[i] as string];
    }
  }

  #findToEnd({ text, isWhole, typedAt, promptEndIn }: DeviceLine): Echo | undefined {
    for (const [i, command] of this.#candidates()) {
      const first = command.charAt(0);
      for (let start = text.indexOf(first); start !== -1; start = text.indexOf(first, start + 1)) {
        const before = start === typedAt ? "" : text.charAt(start - 1);
        if (/\w/.test(before)) continue;
        const { length, end } = echoed(text, start, command);
        if (end < text.length) continue;
        const mayContinue = before.trim() === "" && (!isWhole || (text.length >= minTerminalWidth && length > 4));
        if (length < command.length && !mayContinue) continue;
        if (isWhole) this.#markEchoed(i, command, length);
        const lead = text.slice(0, start);
        const isAt = (at?: number) => at !== undefined && at <= start && lead.slice(at).trim() === "";
        const isRedrawn = /\r./.test(text) && promptEndIn(text) !== undefined;
        return { command, start, isSure: isAt(0) || isAt(typedAt) || isAt(promptEndIn(lead)) || isRedrawn };
      }
    }
    return undefined;
  }

  /** After a prompt: a command that was echoed before, or the start of one that is drawn again for each key. */
  #findRedrawn({ text, promptEndIn }: DeviceLine): Echo | undefined {
    for (const command of [...this.#seen, ...[...this.#candidates()].map(([, awaited]) => awaited)]) {
      const first = command.charAt(0);
      for (let start = text.indexOf(first); start !== -1; start = text.indexOf(first, start + 1)) {
        if (start > maxPrompt) break;
        if (echoed(text, start, command).end < text.length) continue;
        // A prompt's pattern may end in $, so it is tried on what comes before the command.
        const lead = text.slice(0, start);
        const end = promptEndIn(lead);
        if (end !== undefined && lead.slice(end).trim() === "") return { command, start, isSure: true };
      }
    }
    return undefined;
  }

  /** Where we typed, with the answer or a log message right behind it. The rest of it may come on a later line. */
  #findCutShort({ text, isWhole, typedAt }: DeviceLine): Echo | undefined {
    if (typedAt === undefined) return undefined;
    const typed = stripSpace(text.slice(typedAt));
    for (const [i, command] of this.#candidates()) {
      const length = typed.includes(command) ? command.length : echoed(text, typedAt, command).length;
      if (length < Math.min(command.length, 2)) continue;
      if (isWhole && length < command.length) this.#awaited.splice(i + 1, 0, command.slice(length));
      return { command: command.slice(0, length), isSure: false };
    }
    return undefined;
  }

  #markEchoed(index: number, command: string, length: number): void {
    this.#awaited.splice(0, index + 1, ...(length < command.length ? [command.slice(length)] : []));
    this.#seen = [...this.#seen, command].slice(-maxCompared);
  }
}

/** How much of the command the line spells from `start`, and where other text begins. */
function echoed(line: string, start: number, command: string): { length: number; end: number } {
  let length = 0;
  for (let at = start; at < line.length; at++) {
    const character = line.charAt(at);
    if (character === command[length]) length++;
    // At the right margin, readline writes a character, returns, and writes it again.
    else if (character.trim() !== "" && !(line[at - 1] === "\r" && character === command[length - 1])) {
      return { length, end: at };
    }
  }
  return { length, end: line.length };
}
