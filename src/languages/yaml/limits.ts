// docs/reference/limits.md states these limits.

/** An API server takes objects of up to 3 MiB. The parser holds all of a document's events at once. */
export const maxDocumentCharacters = 8_000_000;
export const tooLong = "the document is longer than the limit of 8 million characters";

export const maxDocuments = 50_000;
export const tooManyDocuments = "the file holds more than the limit of 50,000 documents";

export const maxValues = 4_000_000;
export const tooManyValues = "the file holds more than the limit of 4 million values";

export const maxDepth = 200;
export const tooDeep = `maps and lists are nested deeper than the limit of ${maxDepth} levels`;

export const maxAliasValues = 1_000_000;
export const maxAliasCharacters = 64_000_000;
export const tooManyAliases = "aliases expand past the limit of 1 million values or 64 million characters";

/** Each repair parses its document again, which would be quadratic without a bound. */
export const maxReparsedCharacters = 30_000_000;
/** The fixed cost of a retry, in characters. */
export const retryCost = 1000;
export const tooManyRepairs =
  "the file is over the limit for forms that YAML 1.2 forbids; indent the lines inside brackets and quotes " +
  "deeper than their key, with spaces, and put a space before each comment";

/** How much of its limits a file has used. Its documents share them, so splitting a file gains nothing. */
export class Usage {
  documents = 0;
  values = 0;
  aliasValues = 0;
  aliasCharacters = 0;
  reparsedCharacters = 0;
}
