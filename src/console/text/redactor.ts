// Keeps secrets out of what a dialogue writes, even one that a device shows in pieces, colours or wraps.
import { invisible, unfinishedEscape } from "./escapes.ts";

const mask = "***";
const narrowestTerminal = 38;
const skipped = new RegExp(String.raw`${invisible.source}| ?\r|\n`, "g");
// A pattern may capture a new secret in every loop of an endless test.
const mostCaptured = 256;

export class Redactor {
  readonly #declared = new Set<string>();
  readonly #captured = new Set<string>();
  #longestFirst: string[] = [];
  /** The end of what the device showed before the current piece. */
  #before = "";
  #openEscape = "";

  add(secret: string, wasCaptured = false): void {
    const set = wasCaptured ? this.#captured : this.#declared;
    for (const line of secret.split(/[\r\n]+/)) if (line.trim() !== "") set.add(line.trim());
    for (const oldest of this.#captured) if (this.#captured.size > mostCaptured) this.#captured.delete(oldest);
    // The log shows some text in quotes, with escapes.
    const forms = [...this.#declared, ...this.#captured].flatMap((one) => [one, JSON.stringify(one).slice(1, -1)]);
    this.#longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  }

  /** For text that is complete in itself. */
  hide(text: string): string {
    return this.#longestFirst.reduce((rest, secret) => rest.replaceAll(secret, mask), text);
  }

  /** For the device's output, piece by piece. An end that could be the start of a secret is hidden too. */
  hideNext(raw: string, endsLine: boolean): string {
    const [longest] = this.#longestFirst;
    if (longest === undefined) return raw;
    const open = this.#openEscape;
    const offsets = visibleOffsets(open + raw).map((offset) => offset - open.length);
    this.#openEscape = unfinishedEscape(open + raw);
    const from = this.#before.length;
    const text = this.#before + offsets.map((offset) => raw[offset]).join("");
    this.#before = text.slice(-longest.length);
    const isHidden = new Uint8Array(text.length);
    const shortestStart = !endsLine ? 1 : offsets.length >= narrowestTerminal ? 3 : Infinity;
    for (const secret of this.#longestFirst) {
      for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + 1)) {
        isHidden.fill(1, at, at + secret.length);
      }
      for (let length = Math.min(secret.length - 1, text.length); length >= shortestStart; length--) {
        if (text.endsWith(secret.slice(0, length))) isHidden.fill(1, text.length - length);
      }
    }
    if (!isHidden.includes(1, from)) return this.hide(raw);
    const characters = raw.split("");
    for (const [i, offset] of offsets.entries()) {
      if (isHidden[from + i]) characters[offset] = i > 0 && isHidden[from + i - 1] ? "" : mask;
    }
    return this.hide(characters.join(""));
  }
}

function visibleOffsets(raw: string): number[] {
  const blanked = raw.replace(skipped, (part) => "\0".repeat(part.length));
  const offsets: number[] = [];
  for (let i = 0; i < blanked.length; i++) if (blanked[i] !== "\0") offsets.push(i);
  return offsets;
}
