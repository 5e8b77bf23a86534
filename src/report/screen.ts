// Lines that stay, above a few that are drawn again and again. Where output is no terminal, only the former.
import pc from "picocolors";
import type { Colors } from "./text.ts";

const eraseUp = (lines: number) => (lines > 0 ? `\x1b[${lines}F\x1b[J` : "");
// A wrapped line would throw off the count of lines to erase.
const withoutWrapping = (text: string) => `\x1b[?7l${text}\x1b[?7h`;

/** GitHub's runner obeys workflow commands wherever they came from, on either stream. */
export function defuse(text: string, env: NodeJS.ProcessEnv = process.env): string {
  return env.GITHUB_ACTIONS === "true" ? text.replace(/^([ \t]*:)(?=:)|##(?=\[)/gm, "$& ") : text;
}

export class Screen {
  readonly colors: Colors;
  readonly isLive: boolean;
  #status: string[] = [];

  constructor(
    private readonly stream: NodeJS.WriteStream,
    private readonly env: NodeJS.ProcessEnv = process.env,
  ) {
    const isTerminal = stream.isTTY === true && env.TERM !== "dumb";
    const forced = !!env.FORCE_COLOR && !["0", "false"].includes(env.FORCE_COLOR);
    this.isLive = isTerminal && !env.CI;
    this.colors = pc.createColors(!env.NO_COLOR && (forced || isTerminal));
  }

  get rows(): number {
    return this.stream.rows || 24;
  }

  print(lines: readonly string[]): void {
    if (lines.length === 0) return;
    this.#draw(defuse(`${lines.join("\n")}\n`, this.env), this.#status);
  }

  printCommand(line: string): void {
    this.#draw(`${line}\n`, this.#status);
  }

  setStatus(lines: string[]): void {
    if (this.isLive && lines.join("\n") !== this.#status.join("\n")) this.#draw("", lines);
  }

  #draw(text: string, status: string[]): void {
    const below = status.length > 0 ? withoutWrapping(`${status.join("\n")}\n`) : "";
    if (this.stream.writable) this.stream.write(eraseUp(this.#status.length) + text + below);
    this.#status = status;
  }
}
