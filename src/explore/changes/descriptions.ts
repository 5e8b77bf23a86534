// What a property's description says plainly about its values.

const maxLength = 2000;
const cue =
  /\b(?:(?:valid|allowed|possible|supported|accepted|acceptable|available) (?:\w+ )?(?:values|options|types|modes|levels)(?: are| include)?|(?:options|values) are|one of|either|can be(?: set to)?)\b:?(?= )/i;
const exampleCue = /(?:\be\.g\.?|\bfor example|\bexample:|\bsuch as)[,:]?(?= )/i;
const quoted = /(?<!\w)["`']([^"`'\s][^"`']{0,60})["`'](?!\w)/g;
const token = /^[\w][\w./:-]*$/;

const oneLine = (description: string) => description.slice(0, maxLength).replace(/\s+/g, " ");

function sentenceAfter(description: string, start: RegExp): string {
  const text = oneLine(description);
  const found = start.exec(text);
  return found ? (text.slice(found.index + found[0].length).split(/\.(?: |$)/)[0] as string) : "";
}

const quotedIn = (text: string) => [...text.matchAll(quoted)].map(([, value]) => value as string);

/** As in `Valid values are "a" and "b"`, or `One of a, b or c`. */
export function listedValues(description: string): string[] {
  const text = sentenceAfter(description, cue).replace(/\([^()]*\)/g, "");
  if (quotedIn(text).length > 1) return quotedIn(text);
  const parts = text.split(/,|;|\||\bor\b|\band\b/).flatMap((part) => part.trim() || []);
  // After "can be", bare words are usually prose: "can be added or removed".
  const isProse = /\b(can be|either)\b/i.test(cue.exec(oneLine(description))?.[0] ?? "") && !/[A-Z\d]/.test(text);
  return parts.length > 1 && !isProse && parts.every((part) => token.test(part)) ? parts : [];
}

/** As in `e.g. "5m"`. A word without quotes counts only if it does not look like prose. */
export function exampleValues(description: string): string[] {
  const text = sentenceAfter(description, exampleCue).split(")")[0] as string;
  if (/^\s*["`']/.test(text)) return quotedIn(text);
  const parts = text.split(/,|\bor\b/).flatMap((part) => part.trim() || []);
  return parts.every((part) => token.test(part) && /[\d./]/.test(part)) ? parts : [];
}

/** A default that the operator applies, which the schema does not hold. */
export function saidDefault(description: string): string | undefined {
  const found = /\bdefault(?:s to| value is| is|:) ["`']?(\w[\w./:-]*?)["`']?(?:[.,;)]? |[.)]?$)/i;
  return found.exec(oneLine(description))?.[1];
}

export const saysImmutable = (description: string): boolean =>
  /\bimmutable\b|\b(cannot|can ?not|can't|must not|may not|should not) be (changed|updated|modified|altered)|\bonly (\w+ ){0,4}(at|on|during|upon) (\w+ ){0,2}(creation|bootstrap|initiali[sz]ation)\b|\bno effect (after|once|on (an )?existing)/i.test(
    oneLine(description),
  );

export const saysDeprecated = (description: string): boolean => /\bdeprecated\b/i.test(oneLine(description));

export const saysItStops = (description: string): boolean =>
  /\b(stops?|pauses?|suspends?|skips?|disables?) (\w+ ){0,3}reconcil|\bnot (be )?reconcile/i.test(oneLine(description));
