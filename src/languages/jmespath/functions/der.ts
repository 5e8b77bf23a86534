// As much of ASN.1's DER as a certificate needs. Chainsaw shows the raw bytes of its parts, which libraries drop.
import { BadArgument } from "./signature.ts";

export interface Element {
  tag: number;
  /** With its tag and length. */
  raw: Buffer;
  content: Buffer;
}

export const malformed = () => new BadArgument("the certificate is malformed");

export function elementsOf(bytes: Buffer): Element[] {
  const elements: Element[] = [];
  for (let at = 0; at < bytes.length; ) {
    const [tag = 0, first = 0xff] = bytes.subarray(at, at + 2);
    const lengthBytes = first < 0x80 ? 0 : first - 0x80;
    const start = at + 2 + lengthBytes;
    if (first === 0x80 || lengthBytes > 4 || start > bytes.length) throw malformed();
    const end = start + (lengthBytes ? bytes.readUIntBE(at + 2, lengthBytes) : first);
    if (end > bytes.length) throw malformed();
    elements.push({ tag, raw: bytes.subarray(at, end), content: bytes.subarray(start, end) });
    at = end;
  }
  return elements;
}

export const inside = (element: Element | undefined): Element[] => (element ? elementsOf(element.content) : []);

export function needed(element: Element | undefined): Element {
  if (!element) throw malformed();
  return element;
}

export const derInteger = (element: Element | undefined) => BigInt(`0x0${needed(element).content.toString("hex")}`);

/** Such as `2.5.4.3`. */
export function derIdentifier(element: Element | undefined): string {
  const arcs: number[] = [];
  let arc = 0;
  for (const byte of needed(element).content) {
    arc = arc * 128 + (byte & 0x7f);
    if (byte >= 0x80) continue;
    const top = Math.min(2, Math.floor(arc / 40));
    arcs.push(...(arcs.length === 0 ? [top, arc - top * 40] : [arc]));
    arc = 0;
  }
  return arcs.join(".");
}

export function derText(element: Element | undefined): string {
  const { tag, content } = needed(element);
  const [t61String, bmpString] = [20, 30];
  if (tag === bmpString) return new TextDecoder("utf-16be").decode(content);
  return content.toString(tag === t61String ? "latin1" : "utf8");
}

/** In RFC 3339. */
export function derTime(element: Element | undefined): string {
  const [, century, year, rest] = /^(\d\d)?(\d\d)(\d{10})Z$/.exec(derText(element)) ?? [];
  if (!rest) throw malformed();
  return (
    (century ?? (Number(year) < 50 ? "20" : "19")) + year + rest.replace(/(..)(..)(..)(..)(..)/, "-$1-$2T$3:$4:$5Z")
  );
}
