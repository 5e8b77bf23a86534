import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { formatPath, getPath, isMap, type Json, type JsonPath } from "../../data/json.ts";
import { reasonOf, type Source, UserError } from "../../util/errors.ts";

interface Document {
  value: Json;
  sourceOf(path: JsonPath): Source;
}

/** A place in a kubeconfig. Its errors name the field and never its value, which may be a secret. */
export class Field {
  readonly #file: string;
  readonly #document: Document;
  readonly #path: JsonPath;

  constructor(file: string, document: Document, path: JsonPath = []) {
    this.#file = file;
    this.#document = document;
    this.#path = path;
  }

  /** As in Go, null and the empty string are the same as a field left out. */
  get value(): Json | undefined {
    const value = getPath(this.#document.value, ...this.#path);
    return value === null || value === "" ? undefined : value;
  }

  get(key: string): Field {
    this.#requireMap();
    return this.#child(key);
  }

  entries(): [string, Field][] {
    this.#requireMap();
    return Object.keys(this.value ?? {}).map((key) => [key, this.#child(key)]);
  }

  items(): Field[] {
    const value = this.value ?? [];
    if (!Array.isArray(value)) throw this.error("must be a list");
    return value.map((_, index) => this.#child(index));
  }

  text(): string | undefined {
    const { value } = this;
    if (value === undefined || typeof value === "string") return value;
    throw this.error(typeof value === "object" ? "must be a string" : "must be a string; put it in quotes");
  }

  requiredText(): string {
    const text = this.text();
    if (text === undefined) throw this.error("is missing");
    return text;
  }

  texts(): string[] | undefined {
    const items = this.items();
    return items.length === 0 ? undefined : items.map((item) => item.text() ?? "");
  }

  flag(): true | undefined {
    const value = this.value ?? false;
    if (typeof value !== "boolean") throw this.error("must be true or false");
    return value || undefined;
  }

  /** A relative path starts at the folder of the kubeconfig that holds it. */
  path(): string | undefined {
    const text = this.text();
    return text && resolve(dirname(this.#file), text);
  }

  fileContent(): Buffer | undefined {
    const path = this.path();
    if (path === undefined) return undefined;
    try {
      return readFileSync(path);
    } catch (error) {
      // The message omits the path, which may be a key pasted in place of a file name.
      const reason = path.includes("\0") ? "not a path" : reasonOf(error);
      throw this.error(`names a file that cannot be read: ${reason}`);
    }
  }

  get source(): Source {
    return this.#document.sourceOf(this.#path);
  }

  error(problem: string): UserError {
    const subject = this.#path.length === 0 ? "a kubeconfig" : `the kubeconfig's ${formatPath(this.#path)}`;
    return new UserError(`${subject} ${problem}`, this.source);
  }

  #requireMap(): void {
    if (this.value !== undefined && !isMap(this.value)) throw this.error("must be a map");
  }

  #child(key: string | number): Field {
    return new Field(this.#file, this.#document, [...this.#path, key]);
  }
}
