import picomatch from "picomatch/posix.js";

/**
 * Matches one file name as Go's `filepath.Match` does. Go knows only `*`, `?` and `[]`, so the rest of picomatch's
 * syntax is literal. With `strictBrackets`, an unbalanced bracket throws.
 */
export function globMatcher(pattern: string, { strictBrackets = false } = {}): (name: string) => boolean {
  if (pattern === "") return () => false;
  const options = { dot: true, nonegate: true, nobrace: true, noextglob: true, strictBrackets };
  const isMatch = picomatch(pattern.replace(/(?<!\\)[()|+"]/g, "\\$&"), options);
  // Given a second argument, as by `filter`, picomatch returns an object.
  return (name) => isMatch(name);
}
