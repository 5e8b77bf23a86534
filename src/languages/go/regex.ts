// re2js matches as Go does, but iterates and substitutes as Java does, so those parts are done here, on Unicode text.
import { RE2JS, RE2JSSyntaxException } from "re2js";

export interface RegexMatch {
  start: number;
  end: number;
  /** The text of a group, by number or name. */
  group(name: string): string;
}

/** A match's groups can be read until the next one is asked for. A negative `max` means all. */
export function* matchesOf(regex: RE2JS, text: string, spend: (steps: number) => void, max = -1): Iterable<RegexMatch> {
  const matcher = regex.matcher(text);
  const names = regex.namedGroups();
  const group = (name: string) => {
    const number = /^(0|[1-9]\d*)$/.test(name) ? Number(name) : Object.hasOwn(names, name) ? names[name] : undefined;
    return number === undefined || number > regex.groupCount() ? "" : (matcher.group(number) ?? "");
  };
  let previousEnd = -1;
  for (let from = 0, found = 0; found !== max && from <= text.length && matcher.find(from); ) {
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

/** Fills in `$1` and `${name}`. `grow` is called with the length of each. */
export function expandGroups(replacement: string, match: RegexMatch, grow: (length: number) => void): string {
  return replacement.replace(groupReference, (reference, braced, bare) => {
    const text = reference === "$$" ? "$" : match.group(braced ?? bare);
    grow(text.length);
    return text;
  });
}

const maxCached = 256;

/** Compiles through a cache, and charges `spend` for each miss. `invalid` makes the error for a bad pattern. */
export function cachingCompiler(spend: (steps: number) => void, invalid: (message: string) => Error) {
  const cache = new Map<string, RE2JS>();
  return (pattern: string): RE2JS => {
    let regex = cache.get(pattern);
    if (regex) return regex;
    spend(100 + pattern.length);
    try {
      regex = RE2JS.compile(pattern);
    } catch (error) {
      // The full message quotes the pattern, which may come from an object.
      const why = error instanceof RE2JSSyntaxException ? `: ${error.getDescription()}` : "";
      throw invalid(`invalid regular expression${why}`);
    }
    spend(regex.programSize());
    if (cache.size >= maxCached) cache.clear();
    cache.set(pattern, regex);
    return regex;
  };
}

/** Matching is one pass over the text, which is slower for a larger pattern. */
export const matchingCost = (regex: RE2JS, text: string): number => text.length * Math.ceil(regex.programSize() / 16);
