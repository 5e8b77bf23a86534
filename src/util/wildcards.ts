/** `*` matches any text and `?` any one character. `onStep` may throw, to bound the work. */
export function matchesWildcards(pattern: ArrayLike<string>, text: ArrayLike<string>, onStep?: () => void): boolean {
  let star: { next: number; covered: number } | undefined;
  let at = 0;
  for (let i = 0; i < text.length; onStep?.()) {
    if (pattern[at] === "*") star = { next: ++at, covered: i };
    else if (pattern[at] === "?" || pattern[at] === text[i]) [at, i] = [at + 1, i + 1];
    else if (star) [at, i] = [star.next, ++star.covered];
    else return false;
  }
  while (pattern[at] === "*") at++;
  return at === pattern.length;
}
