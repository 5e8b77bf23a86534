// Keeps secret values out of all that a run records and prints.

import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { unescape as unescapeUrl } from "node:querystring";
import { getKey, getMap, isMap, type JsonMap } from "../data/json.ts";
import { mask } from "../data/masking.ts";
import { isSecret, queryFor } from "../data/objects.ts";
import { encodedForms, quotedForms, secretsWithin, sensitiveName } from "./secret-forms.ts";
import { minLength, ValueIndex } from "./value-index.ts";

// These values also name objects, and masking them would garble every message about those. Their base64 is masked.
const identifyingKey = /^(user(name)?|host(name)?|port|db-?(name)?|database|namespace|type|provider)$/i;
const commonWord = /^(true|false|null|none|yes|no|on|off|https?|tcp|default|enabled?|disabled?|[01])$/i;
// Of a larger value, only the start is looked for.
const maxValueBytes = 64 * 1024;
// Credentials that are recognised by their format: a JWT, as from `kubectl create token`, and a private key.
const credentialShape =
  /\beyJ[\w-]{8,4096}\.eyJ[\w-]{8,}\.[\w-]{8,}|(?<=-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s)[A-Za-z0-9+/=\s]{32,}(?=\s-----END|$)/g;

// The fields of events that hold text from a cluster or a program. The rest are names that reports rely on.
const freeText = new Set(
  "text message notes output expected actual hint value cause lines objects before after reason skipped".split(" "),
);

export class Secrets {
  readonly #anywhere = new ValueIndex();
  /** Values so short or so plain that they also occur inside other words by chance. */
  readonly #words = new Set<string>();
  readonly #learnt = new Set<string>();

  /** Text files that the run has written, to be masked again at its end. */
  readonly files = new Set<string>();

  guard(...files: string[]): void {
    for (const file of files) this.files.add(file);
  }

  /** Grows whenever a value is learnt, so that text which was masked earlier can be masked again. */
  get version(): number {
    return this.#learnt.size;
  }

  /** Takes any object, and notes its values if it is a Secret. */
  learnFrom(object: JsonMap): void {
    // Helm stores a compressed release in a Secret, which reveals nothing readable.
    if (!isSecret(queryFor(object)) || object.type === "helm.sh/release.v1") return;
    for (const field of ["data", "stringData"]) {
      const entries = getKey(object, field);
      for (const [key, value] of Object.entries(getMap(entries))) {
        if (typeof value !== "string") continue;
        const bytes = Buffer.from(value, field === "data" ? "base64" : "utf8");
        const isPublic = identifyingKey.test(key) || (bytes.length < minLength && !sensitiveName.test(key));
        this.#learn(bytes, isPublic);
      }
    }
  }

  /** Notes the Secrets that a command spells out or prints, which this user may have no right to list. */
  learnFromText(text: string): void {
    if (!/secret/i.test(text)) return;
    if (/create\s+secret\s/.test(text)) {
      for (const [, key = "", , value = ""] of text.matchAll(
        /--from-literal[= ]["']?([\w.-]+)=(["']?)([^\s"'$`]+)(?=[\s"']|$)/g,
      )) {
        this.learnFrom({ apiVersion: "v1", kind: "Secret", stringData: { [key]: value } });
      }
    }
    if (!/kind"?:\s*"?Secret\b/.test(text)) return;
    for (const [, , block = ""] of text.matchAll(/^([ -]*)"?data"?: ?\{?\n((?:\1 .*\n?)+)/gm)) {
      for (const [, key = "", value = ""] of block.matchAll(/^ +"?([\w.-]+)"?: "?([A-Za-z0-9+/]+={0,2})"?,?$/gm)) {
        const bytes = Buffer.from(value, "base64");
        if (bytes.toString("base64") === value && isUtf8(bytes))
          this.learnFrom({ apiVersion: "v1", kind: "Secret", data: { [key]: value } });
      }
    }
  }

  add(value: string): void {
    this.#learn(Buffer.from(value), false);
  }

  hideIn(text: string): string {
    const plain = this.#hideValues(
      text.includes("eyJ") || text.includes("PRIVATE KEY") ? text.replace(credentialShape, mask) : text,
    );
    if (this.version === 0 || !/[%+]/.test(plain)) return plain;
    // Each encoder escapes its own set of characters, so the text is decoded, and not the value encoded.
    return plain.replace(/[^\s"<>]+/g, (word) => {
      if (!/%[0-9a-f]{2}|\+/i.test(word)) return word;
      for (const decoded of [unescapeUrl(word), unescapeUrl(word.replaceAll("+", " "))]) {
        const hidden = this.#hideValues(decoded);
        if (hidden !== decoded) return hidden;
      }
      return word;
    });
  }

  /** A copy of an event, or of a part of a run's state, with its free text masked. */
  hideInFields<T>(value: T): T {
    return this.#hideInside(value, false) as T;
  }

  #learn(whole: Buffer, isPublic: boolean): void {
    const bytes = whole.subarray(0, maxValueBytes);
    const key = `${isPublic}${bytes.length > 64 ? createHash("sha256").update(bytes).digest("base64") : bytes.toString("base64")}`;
    const text = isUtf8(whole) ? bytes.toString().trim() : undefined;
    if (bytes.length === 0 || this.#learnt.has(key) || commonWord.test(text ?? "")) return;
    this.#learnt.add(key);
    for (const form of encodedForms(bytes)) this.#addForm(form);
    if (isPublic || !text) return;
    for (const part of new Set([text, ...secretsWithin(text)])) {
      if (commonWord.test(part) || (part !== text && part.length < minLength)) continue;
      for (const form of [part, ...quotedForms(part)]) this.#addForm(form);
      // A part of a file is seldom encoded by itself, unless it is a password.
      if (part.length <= 48) for (const form of encodedForms(Buffer.from(part))) this.#addForm(form);
    }
  }

  #addForm(form: string): void {
    const isWord = /^\w+$/.test(form) && (form.length < 6 || (form.length < 8 && /^([a-z]+|\d+)$/.test(form)));
    if (isWord) this.#words.add(form);
    else this.#anywhere.add(form);
  }

  #hideValues(text: string): string {
    let result = "";
    let copied = 0;
    for (const [start, end] of this.#anywhere.find(text)) {
      if (start >= copied) result += text.slice(copied, start) + mask;
      copied = Math.max(copied, end);
    }
    result += text.slice(copied);
    return this.#words.size === 0
      ? result
      : result.replace(/\b\w{1,7}\b/g, (word) => (this.#words.has(word) ? mask : word));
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
