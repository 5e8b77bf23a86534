/** Why an expression does not compile. `at` is an offset in its text. */
export class ExpressionSyntaxError extends Error {
  constructor(
    message: string,
    readonly at: number,
  ) {
    super(message);
  }
}

export function unexpectedCharacter(character: string): string {
  const number = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
  return /[!-~]/.test(character) ? `unexpected "${character}"` : `unexpected character U+${number}`;
}
