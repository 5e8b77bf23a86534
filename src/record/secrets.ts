// Keeps the values of the Secrets that a run has touched out of all that it records and prints.
import { getKey, isMap, type JsonMap } from "../data/json.ts";
import { isSecret, queryFor } from "../data/objects.ts";
import type { EventBody } from "./events.ts";

export const sensitiveName = /pass|pwd|secret|token|key|credential|auth/i;

// These values also name objects, and masking them would garble every message about those.
const identifyingKey = /^(user(name)?|host(name)?|port|db-?(name)?|database|namespace|type|provider)$/i;
const shortestMasked = 8;
const shortestMaskedIfSensitive = 4;
const mask = "***";

// The fields of events that hold text from a cluster or a program. The rest are names that reports rely on.
const freeText = new Set(
  "text message notes output expected actual hint value cause lines objects before after".split(" "),
);

export class Secrets {
  readonly #values = new Set<string>();
  #longestFirst: string[] | undefined;

  /** Takes any object, and notes its values if it is a Secret. */
  learnFrom(object: JsonMap): void {
    if (!isSecret(queryFor(object))) return;
    for (const field of ["data", "stringData"]) {
      const entries = getKey(object, field);
      for (const [key, value] of Object.entries(isMap(entries) ? entries : {})) {
        if (typeof value !== "string" || identifyingKey.test(key)) continue;
        const bytes = Buffer.from(value, field === "data" ? "base64" : "utf8");
        const shortest = sensitiveName.test(key) ? shortestMaskedIfSensitive : shortestMasked;
        // Output is recorded by the line, so each line of a key file must be known by itself.
        const forms = [value, bytes.toString("base64"), ...bytes.toString().split("\n")];
        if (bytes.length >= shortest) for (const form of forms) this.add(form.trim(), shortest);
      }
    }
  }

  add(value: string, shortest = shortestMaskedIfSensitive): void {
    if (value.length < shortest || this.#values.has(value)) return;
    // A difference shows text in quotes, with escapes.
    this.#values.add(value).add(JSON.stringify(value).slice(1, -1));
    this.#longestFirst = undefined;
  }

  hideIn(text: string): string {
    this.#longestFirst ??= [...this.#values].sort((a, b) => b.length - a.length);
    return this.#longestFirst.reduce((rest, value) => rest.replaceAll(value, mask), text);
  }

  hideInEvent(event: EventBody): EventBody {
    return this.#values.size === 0 ? event : (this.#hideInside(event, false) as EventBody);
  }

  #hideInside(value: unknown, isFreeText: boolean): unknown {
    if (typeof value === "string") return isFreeText ? this.hideIn(value) : value;
    if (Array.isArray(value)) return value.map((item) => this.#hideInside(item, isFreeText));
    if (!isMap(value)) return value;
    const entries = Object.entries(value).map(([key, inner]) => [
      key,
      this.#hideInside(inner, isFreeText || freeText.has(key)),
    ]);
    return Object.fromEntries(entries);
  }
}
