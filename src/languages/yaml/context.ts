import type { Usage } from "./limits.ts";

/** Gives the text that an anchored scalar and its aliases hold instead, if any. `offset` tells the anchors apart. */
export type ReplaceAnchored = (offset: number) => string | undefined;

/** What the stages of reading one document share. Lines count from 0 at the document's start. */
export interface YamlContext {
  usage: Usage;
  error(message: string, line: number): Error;
  /** Names a line in a message, as the user's file counts it. */
  lineName(line: number): string;
  /** `isLossless` says that the later value holds all of the earlier. */
  onDuplicateKey(key: string, line: number, firstLine: number, isLossless?: boolean): void;
  /** Called for text after the end of the document, which Go's readers never look at. */
  onIgnoredText(line: number): void;
  /** Called for unquoted text that would be a key, an item or indentation, if its no-break space were a plain one. */
  onNoBreakSpace?(line: number): void;
  replaceAnchored?: ReplaceAnchored;
}
