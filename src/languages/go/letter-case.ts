// Go maps one character to one, whatever surrounds it. JavaScript also turns ß into SS and a last Σ into ς.
import { isNewerThanGo } from "./unicode-age.ts";

function simply(character: string, mapped: string): string {
  return mapped.length === character.length && !isNewerThanGo(character + mapped) ? mapped : character;
}

function shifted(character: string, by: number): string {
  return String.fromCharCode(character.charCodeAt(0) + by);
}

export function lowerCharacter(character: string): string {
  return character === "\u0130" ? "i" : simply(character, character.toLowerCase());
}

export function upperCharacter(character: string): string {
  // Greek letters with an iota below, whose full mapping is two letters.
  if (/[\u1f80-\u1f87\u1f90-\u1f97\u1fa0-\u1fa7]/.test(character)) return shifted(character, 8);
  if (/[\u1fb3\u1fc3\u1ff3]/.test(character)) return shifted(character, 9);
  return simply(character, character.toUpperCase());
}

export function titleCharacter(character: string): string {
  // Digraphs such as ǆ have a title form of their own, and Georgian has none.
  if (/[\u01c4-\u01cc\u01f1-\u01f3]/.test(character)) return shifted(upperCharacter(character), 1);
  return /[\u10d0-\u10ff]/.test(character) ? character : upperCharacter(character);
}

export function lowerText(text: string): string {
  return text.replace(/[A-Z]+/g, (run) => run.toLowerCase()).replace(/\P{ASCII}/gu, lowerCharacter);
}

export function upperText(text: string): string {
  return text.replace(/[a-z]+/g, (run) => run.toUpperCase()).replace(/\P{ASCII}/gu, upperCharacter);
}
