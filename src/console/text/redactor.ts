// Keeps secrets out of what a dialogue writes, even one that a device encodes, shows in pieces, colours or wraps.

import { mask } from "../../data/masking.ts";
import { spellingsOf, terminalForms } from "../../record/secret-forms.ts";
import { append, BoundedMap } from "../../util/collections.ts";
import { invisible, unfinishedEscape } from "./escapes.ts";

/** A pattern may capture a new secret in every loop of an endless test. */
export const maxCaptured = 256;
const minTerminalWidth = 38;
const minBeforeBreak = 3;
const maxPart = 128;
const skipped = new RegExp(String.raw`${invisible.source}| ?\r|\n|\ufffd`, "g");

/** For each character, its spellings. */
type Form = string[][];

/** What a stream has held so far that may yet turn out to be a secret. */
interface Stream {
  shown: string;
  raw: string;
  openEscape: string;
}

const newStream = (): Stream => ({ shown: "", raw: "", openEscape: "" });

export class Redactor {
  readonly #declared = new Map<string, Form[]>();
  readonly #captured = new BoundedMap<string, Form[]>(maxCaptured);
  /** By the first character of each spelling. */
  #forms?: Map<string, Form[]>;
  readonly #device = newStream();

  /** Gives false if it was known. */
  add(secret: string, wasCaptured = false): boolean {
    if (this.#declared.has(secret) || (wasCaptured && this.#captured.has(secret))) return false;
    const forms = terminalForms(secret)
      .flatMap(inParts)
      .map((form) => [...form].map(spellingsOf));
    (wasCaptured ? this.#captured : this.#declared).set(secret, forms);
    this.#forms = undefined;
    return true;
  }

  /** For text that is complete in itself. */
  hide(text: string): string {
    return this.#hide(text, newStream(), Infinity);
  }

  /** For the device's output, piece by piece. An end that could be the start of a secret is hidden too. */
  hideNext(raw: string, endsLine: boolean): string {
    return this.#hide(raw, this.#device, !endsLine ? 1 : raw.length >= minTerminalWidth ? minBeforeBreak : Infinity);
  }

  /** `minAtEnd` is how much of a secret's start is hidden at the text's end. */
  #hide(raw: string, stream: Stream, minAtEnd: number): string {
    if (this.#declared.size + this.#captured.size === 0) return raw;
    const open = stream.openEscape;
    const offsets = visibleOffsets(open + raw).map((offset) => offset - open.length);
    stream.openEscape = unfinishedEscape(open + raw);
    // A line editor that draws the line again for each key shows every start of what is typed.
    const isRedrawnAt = (i: number) => {
      const [before = raw.length, after = -1] = [offsets[i - 1], offsets[i]];
      return after > before + 1 && !raw.slice(before, after).includes("\n");
    };
    const shown = offsets.length === raw.length ? raw : offsets.map((offset) => raw[offset]).join("");
    const inShown = this.#search(stream.shown, shown, minAtEnd, isRedrawnAt);
    // A window's title, which is inside an escape sequence, may hold the command.
    const inRaw =
      open !== "" || raw.includes("\x1b")
        ? this.#search(stream.raw, raw, minAtEnd === 1 ? 1 : Infinity, () => false)
        : { isHidden: new Uint8Array(raw.length), unfinished: "" };
    [stream.shown, stream.raw] = [inShown.unfinished, inRaw.unfinished];
    const { isHidden } = inRaw;
    for (const [i, offset] of offsets.entries()) if (inShown.isHidden[i]) isHidden[offset] = 1;
    if (!isHidden.includes(1)) return raw;
    return raw
      .split("")
      .map((character, i) => (!isHidden[i] ? character : isHidden[i - 1] ? "" : mask))
      .join("");
  }

  /** Marks the secrets in `piece`, and gives the end of the text that the next piece may complete to one. */
  #search(before: string, piece: string, minAtEnd: number, isBreak: (offset: number) => boolean) {
    const text = before + piece;
    const isHidden = new Uint8Array(text.length);
    const forms = this.#index();
    let unfinishedAt = text.length;
    for (let start = 0; start < text.length; start++) {
      for (const form of forms.get(text.charAt(start)) ?? []) {
        const { end, length, runsOut } = follow(form, text, start);
        if (runsOut) unfinishedAt = Math.min(unfinishedAt, start);
        const isStart = runsOut ? length >= minAtEnd : length >= minBeforeBreak && isBreak(end - before.length);
        if (length === form.length || isStart) isHidden.fill(1, start, end);
      }
    }
    return { isHidden: isHidden.subarray(before.length), unfinished: text.slice(unfinishedAt) };
  }

  #index(): Map<string, Form[]> {
    if (this.#forms) return this.#forms;
    const index = new Map<string, Form[]>();
    for (const form of [...this.#declared.values(), ...this.#captured.values()].flat()) {
      for (const first of new Set(form[0]?.map((spelling) => spelling.charAt(0)))) append(index, first, form);
    }
    this.#forms = index;
    return index;
  }
}

/** A long form is looked for in parts, which keeps the search linear. The last overlaps the one before it. */
function inParts(form: string): string[] {
  const characters = [...form];
  const lastStart = Math.max(characters.length - maxPart, 0);
  return Array.from({ length: Math.ceil(characters.length / maxPart) }, (_, i) => {
    const start = Math.min(i * maxPart, lastStart);
    return characters.slice(start, start + maxPart).join("");
  });
}

/** How many characters of the form the text spells from `start`, where they end, and whether the text ends first. */
function follow(form: Form, text: string, start: number): { end: number; length: number; runsOut: boolean } {
  // There may be several readings, as when the secret itself holds a percent sign.
  let ends = [start];
  let length = 0;
  let runsOut = false;
  for (const spellings of form) {
    const next: number[] = [];
    for (const at of ends) {
      for (const spelling of spellings) {
        const end = at + spelling.length;
        if (end > text.length) runsOut ||= spelling.startsWith(text.slice(at));
        else if (text.startsWith(spelling, at) && !next.includes(end)) next.push(end);
      }
    }
    if (next.length === 0) return { end: runsOut ? text.length : Math.max(...ends), length, runsOut };
    ends = next;
    length++;
  }
  return { end: Math.max(...ends), length, runsOut };
}

function visibleOffsets(raw: string): number[] {
  const blanked = raw.replace(skipped, (part) => "\0".repeat(part.length));
  const offsets: number[] = [];
  for (let i = 0; i < blanked.length; i++) if (blanked[i] !== "\0") offsets.push(i);
  return offsets;
}
