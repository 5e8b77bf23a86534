// Which case an object, a request or a line of a log belongs to.
import { absent } from "../../data/values.ts";
import type { PageCase } from "./model.ts";
import type { TimelineEntry } from "./timeline.ts";

type Subject = Pick<TimelineEntry, "from" | "origin" | "locator" | "changes">;

// A shorter name, such as `test`, could be in a text by chance. It counts only where a namespace would stand.
const minUniqueLength = 8;

export class Owners {
  readonly #users = new Map<string, Users>();
  /** Objects outside the cases' namespaces, by kind, namespace and name. */
  readonly #objects = new Map<string, Users>();
  readonly #cases: Map<number, PageCase>;
  // Of the namespaces' names, as dashes divide them.
  readonly #firstWords = new Set<string>();
  #maxWords = 0;

  constructor(cases: PageCase[]) {
    this.#cases = new Map(cases.map((one) => [one.id, one]));
    for (const { id, namespace } of cases) if (namespace) this.claim(namespace, id);
  }

  claim(namespace: string, id: number): void {
    this.#add(this.#users, namespace, id);
    const words = namespace.split("-");
    this.#firstWords.add(words[0] ?? "");
    this.#maxWords = Math.max(this.#maxWords, words.length);
  }

  /** For an object that the case checked or made, wherever it is. */
  claimObject(object: { kind?: string; namespace?: string; name?: string }, id: number): void {
    if (object.name) this.#add(this.#objects, keyOf(object), id);
  }

  /** By its namespace. An object elsewhere goes with the case that named it, or whose namespace it names. */
  of({ locator = {}, changes = [], ...when }: Subject): number | undefined {
    const users = this.#users.get(locator.namespace ?? "");
    if (users) return users.only(when);
    if (!locator.kind || !locator.name) return undefined;
    const claimed = this.#objects.get(keyOf(locator));
    const checker = claimed?.running(when);
    if (checker !== undefined) return checker;
    if (locator.kind === "Namespace") return this.#users.get(locator.name)?.only(when);
    const named = this.namedIn(locator.name, when);
    const isNew = changes.every(({ before }) => before === absent);
    if (named !== undefined || !isNew) return named;
    const creator = this.namedIn(changes.map(({ after }) => after).join("\n"), when);
    if (creator !== undefined) this.claimObject(locator, creator);
    return creator;
  }

  /** The case whose namespace the text names, unless it names those of several. */
  namedIn(text: string, when: Pick<Subject, "from" | "origin">): number | undefined {
    let owner: number | undefined;
    for (const { 0: name, index } of text.matchAll(/[a-z0-9][a-z0-9-]*/g)) {
      const isPlaced = () =>
        text[index + name.length] === "/" || /namespace\W{1,6}$/i.test(text.slice(Math.max(index - 16, 0), index));
      const users = name.length >= minUniqueLength ? this.#within(name) : this.#users.get(name);
      const found = users && (name.length >= minUniqueLength || isPlaced()) ? users.only(when) : undefined;
      if (found === undefined) continue;
      if (owner !== undefined && owner !== found) return undefined;
      owner = found;
    }
    return owner;
  }

  /** Operators put a namespace in a longer name, as in `viewer-NAMESPACE-shop`. */
  #within(name: string): Users | undefined {
    const whole = this.#users.get(name);
    if (whole || !name.includes("-")) return whole;
    const words = name.split("-");
    for (const [start, word] of words.entries()) {
      if (!this.#firstWords.has(word)) continue;
      for (let end = Math.min(words.length, start + this.#maxWords); end > start; end--) {
        const part = words.slice(start, end).join("-");
        const users = part.length >= minUniqueLength && this.#users.get(part);
        if (users) return users;
      }
    }
    return undefined;
  }

  #add(map: Map<string, Users>, key: string, id: number): void {
    const one = this.#cases.get(id);
    if (one) map.set(key, (map.get(key) ?? new Users()).add(one));
  }
}

const keyOf = ({ kind, namespace, name }: Record<string, string | undefined>) => `${kind} ${namespace ?? ""}/${name}`;

/** The cases that have used one namespace, or one object. */
class Users {
  readonly #cases = new Set<PageCase>();
  /** Earliest first, each with the latest end so far. Thousands of cases may share a namespace. */
  #spans: { one: PageCase; from: number; to: number; reach: number }[] | undefined;

  add(one: PageCase): this {
    if (!this.#cases.has(one)) this.#spans = undefined;
    this.#cases.add(one);
    return this;
  }

  /** The only one there is, or else the only one that was running. */
  only(when: Subject): number | undefined {
    const [first] = this.#cases;
    return first && this.#cases.size === 1 && isNear(first, when) ? first.id : this.running(when);
  }

  running(when: Subject): number | undefined {
    const spans = this.#sorted();
    let [low, high] = [0, spans.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((spans[middle]?.reach ?? 0) < when.from) low = middle + 1;
      else high = middle;
    }
    let found: number | undefined;
    for (let span = spans[low]; span && span.from <= when.from; span = spans[++low]) {
      if (span.to < when.from || !isNear(span.one, when)) continue;
      if (found !== undefined) return undefined;
      found = span.one.id;
    }
    return found;
  }

  #sorted() {
    let reach = -Infinity;
    this.#spans ??= [...this.#cases]
      .flatMap((one) => (one.span ? { one, ...one.span } : []))
      .sort((a, b) => a.from - b.from)
      .map((span) => {
        reach = Math.max(reach, span.to);
        return { ...span, reach };
      });
    return this.#spans;
  }
}

const isNear = (one: PageCase, { origin }: Subject) => !origin || !one.origin || one.origin === origin;
