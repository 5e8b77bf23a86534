import { lowerCharacter, lowerText, titleCharacter, upperCharacter, upperText } from "../../go/letter-case.ts";
import { decodeUtf8, encodeUtf8 } from "../../go/text.ts";
import { isNewerThanGo } from "../../go/unicode-age.ts";
import { unsupported } from "../errors.ts";
import { spend } from "../limits.ts";
import { type Functions, fn } from "./signature.ts";

const connectors = String.raw`\-_\p{White_Space}`;
const ideograph = String.raw`[\u3400-\u4d85\u4e00-\u9fcc\u{20000}-\u{2b81d}]`;
const letter = String.raw`(?:(?!${ideograph})\p{L})`;
const small = String.raw`(?:(?!\p{Lu})${letter})`;
const wordPattern = new RegExp(
  [
    `(?<gap>[${connectors}]+)`,
    String.raw`(?<punctuation>\p{P}+)`,
    // In HTTPServer, the last capital starts the next word.
    String.raw`\p{Lu}+(?=\p{Lu}${small})|\p{Lu}{2,}|\p{Lu}${small}*`,
    `(?<small>${small}+)`,
    String.raw`(?<number>\p{N}+)`,
    String.raw`[^](?:(?!${letter})[^${connectors}\p{N}\p{P}])*`,
  ].join("|"),
  "gu",
);

/** A number joins the small letters after it (`http_2xx`), or else the word before it (`http2_server`). */
function separateWords(text: string, separator: string): string {
  if (text.includes("\ufffd")) throw unsupported("text that is not UTF-8 here");
  if (isNewerThanGo(text)) throw unsupported("characters newer than Unicode 15.0 here");
  spend(text.length);
  const words = Array.from(text.matchAll(wordPattern), (match) => ({ text: match[0], is: match.groups ?? {} }));
  let followsNumber = false;
  let followsWord = false;
  let result = "";
  for (const [i, { text: word, is }] of words.entries()) {
    const isWord = !is.gap && !is.punctuation;
    const continuesNumber: boolean = followsNumber && Boolean(is.small || is.number);
    const endsWord = is.number && !words[i + 1]?.is.small;
    if (followsWord && isWord && !continuesNumber && !endsWord) result += separator;
    if (is.gap) result += separator.repeat(word.length);
    else result += word.replace(/\p{Lu}/gu, lowerCharacter);
    followsNumber = continuesNumber || Boolean(is.number);
    followsWord = isWord;
  }
  return result;
}

const connectedWord = new RegExp(`([${connectors}]?)([^${connectors}])(\\p{Lu}*)([^${connectors}]*)`, "gu");

function pascalCase(text: string): string {
  let words = 0;
  const joined = text.replace(
    connectedWord,
    (_all, connector: string, first: string, capitals: string, rest: string) => {
      const lead = words++ === 0 ? connector : "";
      return lead + upperCharacter(first) + (/\p{Lu}/u.test(first) ? lowerText(capitals) : capitals) + rest;
    },
  );
  // Sprig doubles the last character of a text that has no word.
  return words === 0 ? text + text.slice(-1) : joined;
}

function swapCase(text: string): string {
  return text.replace(/(\p{Lu}|\p{Lt})|(?<=^|\p{White_Space})(\p{Ll})|\p{Ll}/gu, (character, capital, initial) => {
    if (capital) return lowerCharacter(character);
    return initial ? titleCharacter(character) : upperCharacter(character);
  });
}

const onText = (change: (text: string) => string) => fn(["string"], (bytes) => encodeUtf8(change(decodeUtf8(bytes))));

export const casing: Functions = {
  upper: onText(upperText),
  lower: onText(lowerText),
  title: onText((text) => text.replace(/(?<=^|\p{White_Space}|(?!\w)[\0-\x7f])./gsu, titleCharacter)),
  untitle: onText((text) => text.replace(/(?<=^|\p{White_Space})./gsu, lowerCharacter)),
  swapcase: onText(swapCase),
  camelcase: onText(pascalCase),
  snakecase: onText((text) => separateWords(text, "_")),
  kebabcase: onText((text) => separateWords(text, "-")),
};
