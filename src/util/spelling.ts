import { distance } from "fastest-levenshtein";

/** The known word that `typed` was most likely meant to be, if any is close enough. */
export function likelySpelling(typed: string, known: Iterable<string>): string | undefined {
  const tolerance = typed.length <= 4 ? 1 : typed.length <= 10 ? 2 : 3;
  const lower = typed.toLowerCase();
  let best: { word: string; edits: number } | undefined;
  for (const word of known) {
    if (Math.abs(word.length - typed.length) > tolerance) continue;
    const candidate = word.toLowerCase();
    // Two swapped letters count as one typo, though they are two edits.
    const swapped = [...lower].sort().join("") === [...candidate].sort().join("");
    const edits = distance(lower, candidate) - (swapped && lower !== candidate ? 1 : 0);
    if (edits <= tolerance && (!best || edits < best.edits)) best = { word, edits };
  }
  return best?.word;
}

/** `; did you mean "x"?`, or nothing, to end a message with. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  const word = likelySpelling(typed, known);
  return word === undefined ? "" : `; did you mean "${word}"?`;
}

/** Letter case aside, one letter is missing, extra, wrong, or swapped with the next. Another digit is no typo. */
export function isOneTypoFrom(typed: string, word: string): boolean {
  const [a, b] = [typed.toLowerCase(), word.toLowerCase()];
  if (a.replace(/\D/g, "") !== b.replace(/\D/g, "")) return false;
  const at = [...a].findIndex((letter, i) => letter !== b[i]);
  return distance(a, b) <= 1 || `${a.slice(0, at)}${a.charAt(at + 1)}${a.charAt(at)}${a.slice(at + 2)}` === b;
}
