// docs/yaml.md states these limits.

export const maxDepth = 200;
export const tooDeep = `maps and lists are nested deeper than the limit of ${maxDepth} levels`;

/** What the aliases of one file may add to it. */
export const maxAliasValues = 1_000_000;
export const maxAliasCharacters = 64_000_000;

/** Each repair parses its document again. This bounds the characters that one file may have parsed again. */
export const maxReparsedCharacters = 50_000_000;

/** What a file has used so far. It is shared by the file's documents, so that splitting a file gains nothing. */
export class Usage {
  aliasValues = 0;
  aliasCharacters = 0;
  reparsedCharacters = 0;
}
