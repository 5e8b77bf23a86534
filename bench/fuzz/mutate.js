// Changes to a sample: of its characters, its lines, or the values in it.
import { dump, loadAll } from "js-yaml";

export const numbers =
  "0 1 -1 2 7 -0 0.5 255 65536 1000000 2147483648 -2147483649 9007199254740993 9223372036854775807 -9223372036854775808 18446744073709551616 1e21 1e308 1e-320 1e999".split(
    " ",
  );
const characters = [..."{}[]()<>\"'`\\|&*!?:;,.-+=#$%@/^~_ \t\r\n\0\x1b\x7f\x85\xffé\u2028\uFEFF😀İß", "\ud800"];
const names = ["__proto__", "constructor", "toString", "length", ""];
const oddValues = [
  null,
  true,
  false,
  0,
  -1,
  1.5,
  1e30,
  2 ** 31,
  "",
  " ",
  "\0",
  "(",
  "($x)",
  "${",
  "*",
  "../..",
  "1h",
  [],
  {},
  [null],
  [[]],
  [{}],
  { a: null },
];

const structures = {
  yaml: { read: (text) => loadAll(text), write: (values) => values.map((value) => dump(value)).join("---\n") },
  lines: {
    read: (text) =>
      text
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    write: (values) => values.map((value) => `${JSON.stringify(value)}\n`).join(""),
  },
};

export class Mutator {
  constructor(random, corpus, words, structure) {
    Object.assign(this, { random, corpus, words: [...words, ...names], structure: structures[structure] });
  }

  next() {
    const { random, corpus, structure } = this;
    let text = random.pick(corpus);
    if (structure && !random.oneIn(4)) return this.#withChangedValues(text);
    for (let left = 1 + random.below(3); left > 0; left--) text = this.#changed(text);
    return random.oneIn(300) ? this.#pumped(text) : text;
  }

  #changed(text) {
    const { random, corpus, words } = this;
    const at = random.below(text.length + 1);
    const put = (piece, length = 0) => text.slice(0, at) + piece + text.slice(at + length);
    const pieceOf = (whole) => whole.substr(random.below(whole.length), 1 + random.below(60));
    const swap = (pattern, piece) => text.slice(0, at) + text.slice(at).replace(pattern, () => piece);
    return random.pick([
      () => put(random.pick(characters)),
      () => put(String.fromCharCode(random.below(256)), 1),
      () => put(random.pick(characters), 1),
      () => put("", 1 + random.below(12)),
      () => put(random.pick(words)),
      () => put(pieceOf(random.pick(corpus))),
      () => put(pieceOf(text)),
      () => swap(/-?\d+/, random.pick(numbers)),
      () => swap(/[A-Za-z_]\w*/, random.pick(words)),
      () => swap(/\n.*/, `\n${random.pick(random.pick(corpus).split("\n"))}`),
      () => text.slice(0, at),
    ])();
  }

  /** A piece many times over, with or without a later one to close it, finds deep recursion and quadratic time. */
  #pumped(text) {
    const { random } = this;
    const [from, to] = [random.below(text.length), random.below(text.length)].sort((a, b) => a - b);
    const [opening, closing] = [from, to].map((at) => text.substr(at, 1 + random.below(8)));
    const times = random.pick([90, 240, 3000, 20_000, 50_000]);
    const closings = random.oneIn(2) ? closing.repeat(times) : "";
    return text.slice(0, from) + opening.repeat(times) + text.slice(from, to) + closings + text.slice(to);
  }

  #withChangedValues(text) {
    const { random, corpus, words, structure } = this;
    try {
      const values = structure.read(text);
      for (let left = 1 + random.below(2); left > 0; left--) {
        const [holder, key] = random.pick(placesIn(values));
        const borrowed = () => {
          const [other, name] = random.pick(placesIn(structure.read(random.pick(corpus))));
          return { name, value: other[name] };
        };
        const odd = () => (random.oneIn(3) ? random.pick(words) : structuredClone(random.pick(oddValues)));
        const set = (name, value) =>
          Object.defineProperty(holder, name, { value, enumerable: true, configurable: true });
        const add = ({ name, value }) => (Array.isArray(holder) ? holder.push(value) : set(name, value));
        random.pick([
          () => set(key, odd()),
          () => set(key, borrowed().value),
          () => set(key, this.#changed(String(holder[key]))),
          () => set(key, (random.oneIn(40) ? this.#pumped : this.#changed).call(this, String(holder[key]))),
          () => (Array.isArray(holder) ? holder.splice(Number(key), 1) : delete holder[key]),
          () => add(borrowed()),
          () => add({ name: random.pick(words), value: odd() }),
        ])();
      }
      return structure.write(values);
    } catch {
      // An earlier mutation has left it no structure.
      return this.#changed(text);
    }
  }
}

function placesIn(holder) {
  if (typeof holder !== "object" || holder === null) return [];
  return Object.keys(holder).flatMap((key) => [[holder, key], ...placesIn(holder[key])]);
}
