// The telnet protocol (RFC 854): takes commands out of the stream, and answers the server's offers.
import { terminal } from "./transport.ts";

const [se, sb, will, wont, doIt, dont, iac] = [240, 250, 251, 252, 253, 254, 255];
const [binary, echo, suppressGoAhead, terminalType, windowSize] = [0, 1, 3, 24, 31];
const ours = new Set([binary, suppressGoAhead, terminalType, windowSize]);
const theirs = new Set([binary, echo, suppressGoAhead]);
const maxSubnegotiation = 1024;

export const isNegotiation = (first: number | undefined, second: number) =>
  first === iac && second >= will && second <= dont;
export const mayStartNegotiation = (bytes: Uint8Array) => bytes.length === 1 && bytes[0] === iac;

export class Telnet {
  #state: "data" | "return" | "command" | "option" | "sub" | "sub-command" = "data";
  #verb = 0;
  #sub: number[] = [];
  readonly #enabled = { ours: new Set<number>(), theirs: new Set<number>() };

  constructor(private readonly reply: (bytes: Uint8Array) => void) {}

  /** Gives the data among the bytes, which may stop anywhere in a command. */
  decode(bytes: Uint8Array): Uint8Array {
    if ((this.#state === "data" || this.#state === "return") && !bytes.includes(iac) && !bytes.includes(0)) {
      if (bytes.length > 0) this.#state = bytes.at(-1) === 13 ? "return" : "data";
      return bytes;
    }
    const data = new Uint8Array(bytes.length);
    let length = 0;
    for (const byte of bytes) if (this.#take(byte)) data[length++] = byte;
    return data.subarray(0, length);
  }

  /** Whether the byte is data. */
  #take(byte: number): boolean {
    const state = this.#state;
    switch (state) {
      case "data":
      case "return":
        this.#state = byte === iac ? "command" : byte === 13 ? "return" : "data";
        return byte !== iac && !(state === "return" && byte === 0);
      case "command":
        this.#verb = byte;
        this.#sub = [];
        this.#state = byte === sb ? "sub" : isNegotiation(iac, byte) ? "option" : "data";
        return byte === iac;
      case "option":
        this.#state = "data";
        this.#negotiate(this.#verb, byte);
        return false;
      case "sub":
        if (byte === iac) this.#state = "sub-command";
        else if (this.#sub.push(byte) > maxSubnegotiation) this.#state = "data";
        return false;
      case "sub-command":
        this.#state = byte === iac ? "sub" : "data";
        if (byte === se && this.#sub[0] === terminalType && this.#sub[1] === 1) {
          this.#subnegotiate(terminalType, [0, ...Buffer.from(terminal.name)]);
        }
        return false;
    }
  }

  /** A request for what already holds gets no answer, or the two sides would confirm it for ever. */
  #negotiate(verb: number, option: number): void {
    const isAboutUs = verb === doIt || verb === dont;
    const enabled = isAboutUs ? this.#enabled.ours : this.#enabled.theirs;
    const isWanted = verb === doIt || verb === will;
    if (isWanted === enabled.has(option)) return;
    const agrees = isWanted && (isAboutUs ? ours : theirs).has(option);
    if (agrees) enabled.add(option);
    else enabled.delete(option);
    const [yes, no] = isAboutUs ? [will, wont] : [doIt, dont];
    this.reply(Uint8Array.of(iac, agrees ? yes : no, option));
    if (agrees && option === windowSize) {
      const size = [terminal.columns, terminal.rows].flatMap((length) => [length >> 8, length & 255]);
      this.#subnegotiate(windowSize, size);
    }
  }

  #subnegotiate(option: number, bytes: number[]): void {
    const escaped = bytes.flatMap((byte) => (byte === iac ? [iac, iac] : byte));
    this.reply(Uint8Array.of(iac, sb, option, ...escaped, iac, se));
  }
}
