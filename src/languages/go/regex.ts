// re2js matches as Go does, but iterates and substitutes as Java does, so those parts are done here, on Unicode text.
import type { RE2JS } from "re2js";

export interface Match {
  start: number;
  end: number;
  /** The text of a group, by number or name. */
  group(name: string): string;
}

/** A match's groups can be read until the next one is asked for. A negative `most` means all. */
export function* matchesOf(regex: RE2JS, text: string, spend: (steps: number) => void, most = -1): Iterable<Match> {
  const matcher = regex.matcher(text);
  const names = regex.namedGroups();
  const group = (name: string) => {
    const number = /^(0|[1-9]\d*)$/.test(name) ? Number(name) : Object.hasOwn(names, name) ? names[name] : undefined;
    return number === undefined || number > regex.groupCount() ? "" : (matcher.group(number) ?? "");
  };
  let previousEnd = -1;
  for (let from = 0, found = 0; found !== most && from <= text.length && matcher.find(from); ) {
    spend(1);
    const [start, end] = [matcher.start(), matcher.end()];
    // An empty match right after another match does not count.
    if (end !== previousEnd) {
      found++;
      yield { start, end, group };
    }
    previousEnd = end;
    from = start < end ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
  }
}

const groupReference = /\$(?:\$|\{([\p{L}\p{Nd}_]+)\}|([\p{L}\p{Nd}_]+))/gu;

/** Fills in `$1` and `${name}`. `grow` hears the length of each. */
export function expandGroups(replacement: string, match: Match, grow: (length: number) => void): string {
  return replacement.replace(groupReference, (reference, braced, bare) => {
    const text = reference === "$$" ? "$" : match.group(braced ?? bare);
    grow(text.length);
    return text;
  });
}
