// Finds markers in a stream of text. A line is judged when it ends, and before that whenever its reader asks;
// it goes on growing afterwards, and no stretch of it fires one marker twice.

import type { Found, Marker } from "../../plan/dialogue.ts";
import { maxMarker } from "../definition/markers.ts";
import { type Echo, Echoes, maxPrompt, stripSpace } from "./echo.ts";
import { visibleText } from "./escapes.ts";

export interface MarkerMatch {
  marker: Marker;
  captures: Record<string, string>;
}

export interface Judgement {
  /** What has arrived since the last judgement, untouched. */
  raw: string;
  /** The whole line so far, as it is shown. */
  text: string;
  endsLine: boolean;
  matches: MarkerMatch[];
}

/** `quiet` is after the quiet time. `silent` is after so long that nothing more can be expected. */
type Moment = "whole" | "prompted" | "quiet" | "silent" | "overflow";

export interface MatcherOptions {
  markers: readonly Marker[];
  prompts: ReadonlySet<string>;
  /** Labels that fail the test, so that text which may not be an echo must count. */
  forbidden: ReadonlySet<string>;
  /** Whether a CR alone ends a line. */
  splitsAtReturn: boolean;
  onJudged(judgement: Judgement): void;
}

const maxLine = 16 * 1024;
// Such as `\e[32m` or `[6n`: written for a matcher that sees escape sequences.
const namesEscapes = /[^\P{Cc}\t]|\[[\d;?]+[A-Za-z]/u;
const patternNamesEscapes = /[^\P{Cc}\t]|(?<!\\)\\(?:x1b|x\{0*1b\}|u001b|033|x07)/iu;

export class Matcher {
  markers: readonly Marker[];
  /** Until we next type: a device that was slow to start answers our Enter with a second prompt beside its first. */
  allowsRepeatedPrompt = false;
  readonly #echoes = new Echoes();
  readonly #wantsRaw: Set<Marker>;
  #raw = "";
  #judgedLength = 0;
  /** Offsets into the raw line: where each marker's search resumes, and where the last prompt ended. */
  readonly #resumeAt = new Map<Marker, number>();
  #promptEnd = 0;
  #typedAt?: number;

  constructor(private readonly options: MatcherOptions) {
    this.markers = options.markers;
    const wantsRaw = ({ text, pattern }: Marker) =>
      pattern ? patternNamesEscapes.test(text) : namesEscapes.test(text);
    this.#wantsRaw = new Set(options.markers.filter(wantsRaw));
  }

  get hasOpenLine(): boolean {
    return this.#raw !== "";
  }

  push(text: string): void {
    const ending = this.options.splitsAtReturn ? /\r*\n|\r+/g : /\n/g;
    let from = 0;
    for (const { index, 0: found } of text.matchAll(ending)) {
      this.#append(text.slice(from, index + found.length));
      from = index + found.length;
      this.endLine();
    }
    this.#append(text.slice(from));
  }

  endLine(): void {
    this.#judge("whole");
    this.#raw = "";
    this.#judgedLength = this.#promptEnd = 0;
    this.#typedAt = undefined;
    if (this.#resumeAt.size > 0) this.#resumeAt.clear();
  }

  /** Judges the open line as it stands. */
  settle(moment: "quiet" | "silent"): void {
    if (this.hasOpenLine) this.#judge(moment);
  }

  /** Judges the open line now, if it ends in a prompt. */
  settleIfPrompted(): void {
    if (this.#raw.length === this.#promptEnd) return;
    const tail = visibleText(this.#raw.slice(this.#promptEnd)).slice(-maxPrompt);
    const mayMatch = (marker: Marker) =>
      find(marker, tail) !== undefined || (this.#wantsRaw.has(marker) && find(marker, this.#raw) !== undefined);
    if (tail !== "" && this.markers.some((marker) => this.#isPrompt(marker) && mayMatch(marker)))
      this.#judge("prompted");
  }

  typed(command: string): void {
    this.#typedAt = this.#raw.length;
    this.allowsRepeatedPrompt = false;
    this.#echoes.expect(command);
  }

  answered(): void {
    this.#echoes.forget();
  }

  #append(text: string): void {
    for (let from = 0; from < text.length; ) {
      const room = maxLine - this.#raw.length;
      this.#raw += text.slice(from, from + room);
      from += room;
      if (this.#raw.length >= maxLine) this.#dropStart();
    }
  }

  /** Keeps enough for a marker that the cut would split. */
  #dropStart(): void {
    this.#judge("overflow");
    const dropped = this.#raw.length - 2 * maxMarker;
    const shift = (offset: number) => Math.max(offset - dropped, 0);
    this.#raw = this.#raw.slice(dropped);
    this.#judgedLength = this.#raw.length;
    this.#promptEnd = shift(this.#promptEnd);
    this.#typedAt &&= shift(this.#typedAt);
    for (const [marker, offset] of this.#resumeAt) this.#resumeAt.set(marker, shift(offset));
  }

  #judge(moment: Moment): void {
    const line = visibleText(this.#raw).replace(/(?<![\r\n])[\r\n]+$/, "");
    const matches = line === "" && this.#wantsRaw.size === 0 ? [] : this.#match(line, moment);
    const hasPrompt = matches.some(({ marker }) => this.#isPrompt(marker));
    if (moment === "prompted" && !hasPrompt) return;
    for (const { marker } of matches) this.#resumeAt.set(marker, this.#raw.length);
    // After a long silence, a prompt is judged apart from whatever stood before it.
    if (hasPrompt) this.#promptEnd = this.#raw.length;
    else if (moment === "silent") this.#passPrompts(line);
    const raw = this.#raw.slice(this.#judgedLength);
    this.#judgedLength = this.#raw.length;
    if (raw !== "" || matches.length > 0)
      this.options.onJudged({ raw, text: line, endsLine: moment === "whole", matches });
  }

  #passPrompts(line: string): void {
    for (const marker of this.markers) {
      if (this.#isPrompt(marker) && find(marker, line)) this.#resumeAt.set(marker, this.#raw.length);
    }
  }

  #match(line: string, moment: Moment): MarkerMatch[] {
    const echo = this.#echoes.find({
      text: line,
      isWhole: moment === "whole",
      typedAt: this.#typedAt && this.#visibleOffset(this.#typedAt),
      promptEndIn: (text) => this.markers.flatMap((one) => (this.#isPrompt(one) && find(one, text)) || [])[0]?.end,
    });
    // While our command is still being echoed, a pause or a prompt's text in it means nothing.
    const mayGrow = moment === "prompted" || moment === "quiet" || moment === "overflow";
    const matches: MarkerMatch[] = [];
    for (const marker of this.markers) {
      const isPrompt = this.#isPrompt(marker);
      // The usual case, by far.
      if (!marker.pattern && !line.includes(marker.text) && !this.#wantsRaw.has(marker)) continue;
      if (isPrompt && (moment === "overflow" || (echo?.start !== undefined && mayGrow))) continue;
      const rawFrom = Math.max(this.#resumeAt.get(marker) ?? 0, isPrompt || marker.pattern ? this.#promptEnd : 0);
      const from = this.#visibleOffset(rawFrom);
      const search = (text: string) =>
        isPrompt ? findPrompt(marker, withoutNoise(text), this.allowsRepeatedPrompt) : find(marker, text);
      const rest = line.slice(from);
      const found = search(rest);
      if (found) {
        if (marker.pattern && !isPrompt && mayGrow && mayBeCutShort(found, rest)) continue;
        const inLine = { ...found, start: from + found.start, end: from + found.end };
        if (!echo || !this.#isEchoed(marker, inLine, line, echo)) matches.push({ marker, captures: found.captures });
      } else if (this.#wantsRaw.has(marker)) {
        const inRaw = search(this.#raw.slice(rawFrom));
        if (inRaw) matches.push({ marker, captures: inRaw.captures });
      }
    }
    return matches;
  }

  /** Text that may or may not be an echo fires forbidden markers, and no others. */
  #isEchoed(marker: Marker, found: Found, line: string, { command, start, isSure }: Echo): boolean {
    if (!isSure && this.options.forbidden.has(marker.label)) return false;
    if (start !== undefined && found.end > start + (marker.pattern ? 1 : 0)) return isSure || found.start >= start;
    // An earlier drawing of the line, or an echo that other text follows.
    const isInTyping = found.start >= this.#visibleOffset(this.#typedAt ?? 0) && (isSure || start === undefined);
    return isInTyping && !this.#isPrompt(marker) && command.includes(stripSpace(line.slice(found.start, found.end)));
  }

  #visibleOffset(rawOffset: number): number {
    return rawOffset === 0 ? 0 : visibleText(this.#raw.slice(0, rawOffset)).length;
  }

  #isPrompt({ label }: Marker): boolean {
    return this.options.prompts.has(label);
  }
}

/** Bytes that are not UTF-8 may be a minus sign in a value, but beside a prompt they are line noise. */
const withoutNoise = (text: string) => text.replaceAll("\ufffd", " ");

/** Whether a pattern's match runs to the end of a line that stops in the midst of a word or a capture. */
function mayBeCutShort({ end, captures }: Found, line: string): boolean {
  const isInCapture = Object.values(captures).some((text) => text !== "" && line.endsWith(text));
  return end === line.length && (isInCapture || /[\w.-]$/.test(line));
}

/** A pattern is tried on the trimmed line, and then on what follows its last CR, white space and all. */
function find({ text, pattern }: Marker, line: string): Found | undefined {
  if (!pattern) {
    const start = line.indexOf(text);
    return start === -1 ? undefined : { start, end: start + text.length, captures: {} };
  }
  const trimmed = line.trim();
  if (trimmed === "") return undefined;
  const inTrimmed = pattern.find(trimmed);
  const lastDrawing = line.slice(line.lastIndexOf("\r") + 1);
  const found = inTrimmed ?? (lastDrawing === trimmed ? undefined : pattern.find(lastDrawing));
  const skipped = line.length - (inTrimmed ? line.trimStart() : lastDrawing).length;
  return found && { ...found, start: found.start + skipped, end: found.end + skipped };
}

/** Nothing may follow a prompt's first occurrence, except the same text again. */
function findPrompt(marker: Marker, line: string, mayRepeat: boolean): Found | undefined {
  const found = find(marker, line);
  if (!found) return undefined;
  const rest = line.slice(found.end);
  if (rest.trim() === "" || (!marker.pattern && rest.startsWith(marker.text))) return found;
  return mayRepeat ? findPrompt(marker, rest, false) : undefined;
}
