// Keeps the values of the Secrets that a run has touched out of all that it records and prints.
import { getKey, isMap, type JsonMap } from "../data/json.ts";
import { isSecret, queryFor } from "../data/objects.ts";
import type { Problem } from "../data/problem.ts";
import type { EventBody } from "./events.ts";

export const sensitiveName = /pass|pwd|secret|token|key|credential|auth/i;

// These values also name objects, and masking them would garble every message about those.
const identifyingKey = /^(user(name)?|host(name)?|port|db-?(name)?|database|namespace|type|provider)$/i;
const shortestMasked = 8;
const shortestMaskedIfSensitive = 4;
const mask = "***";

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
    this.#values.add(value);
    this.#longestFirst = undefined;
  }

  hideIn(text: string): string {
    this.#longestFirst ??= [...this.#values].sort((a, b) => b.length - a.length);
    return this.#longestFirst.reduce((rest, value) => rest.replaceAll(value, mask), text);
  }

  hideInEvent(event: EventBody): EventBody {
    if (this.#values.size === 0) return event;
    if (event.type === "log") return { ...event, text: this.hideIn(event.text) };
    if (event.type === "warning" || event.type === "interval") return { ...event, message: this.hideIn(event.message) };
    if ("problems" in event) return { ...event, problems: event.problems.map((one) => this.hideInProblem(one)) };
    return event;
  }

  hideInProblem(problem: Problem): Problem {
    return {
      ...problem,
      message: this.hideIn(problem.message),
      differences: problem.differences?.map((difference) => ({
        ...difference,
        expected: this.hideIn(difference.expected),
        actual: this.hideIn(difference.actual),
      })),
      notes: problem.notes?.map((note) => this.hideIn(note)),
      output: problem.output && this.hideIn(problem.output),
    };
  }
}
