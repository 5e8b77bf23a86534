// Well-formed expressions that call each function with awkward arguments, which mutation seldom gets as far as.
import { numbers } from "./mutate.js";
import { keysIn, literalsIn } from "./samples.js";

const texts = [
  "",
  "a",
  "a b,c",
  "é😀",
  "%",
  "%999999d",
  "%.*f",
  "%[3]v",
  "(",
  "(a*)*$",
  "$9",
  "1.2.3",
  ">=1.x || ~2",
  "1h30m",
  "500Mi",
  "1e999",
  "2006-01-02",
  "2024-02-29T23:30:00Z",
  "0000-01-01T00:00:00+23:59",
  "Asia/Tokyo",
  "http://a:b@c:1/d?e#f",
  "::1",
  "10.0.0.0/8",
  "aGk=",
  "[1]",
  "__proto__",
];

/** `forms` gets a function that makes an inner expression, and gives the ways to make an outer one. */
function grammar(findFunctions, leaves, forms) {
  let functions;
  return (random) => {
    functions ??= findFunctions().filter((name) => /^[a-z]\w*$/.test(name));
    const make = (depth) => {
      if (depth === 0 || (depth < 3 && random.oneIn(2))) return random.pick(random.pick(leaves));
      return random.pick(forms(() => make(depth - 1), random, random.pick(functions)))();
    };
    return make(3);
  };
}

const quoted = texts.map((text) => JSON.stringify(text));

const pipeline = grammar(
  () =>
    keysIn("src/languages/template/functions").filter((name) => name !== "genPrivateKey" && name !== "derivePassword"),
  [
    numbers,
    quoted,
    ". $ .Vars .Vars.l .Vars.m .Vars.nul .Vars.n nil true now (list) (dict) 1i 'a' \"\\xff\"".split(" "),
  ],
  (inner, random, name) => [
    () => `(${name} ${inner()})`,
    () => `(${name} ${inner()} ${inner()})`,
    () => `(${name} ${inner()} ${inner()} ${inner()})`,
    () => `(${inner()} | ${name} ${random.some(4, inner).join(" ")})`,
    () => `(list ${random.some(3, inner).join(" ")})`,
  ],
);

export const template = (random) =>
  random.pick([
    () => `{{ ${pipeline(random)} }}`,
    () => `{{ range $i, $v := ${pipeline(random)} }}{{ $i }}{{ ${pipeline(random)} }}{{ else }}x{{ end }}`,
    () => `{{ define "t" }}{{ with ${pipeline(random)} }}{{ template "t" . }}{{ end }}{{ end }}{{ template "t" . }}`,
    () =>
      `{{ $m := dict }}{{ $_ := set $m "self" $m }}{{ ${pipeline(random).replace(/\.Vars\S*\b|"a"|\b\d\b/, () => "$m")} }}`,
  ])();

export const jmespath = grammar(
  () => keysIn("src/languages/jmespath/functions"),
  [
    numbers.map((one) => `\`${one}\``),
    texts.map((one) => `'${one}'`),
    "@ $ name big none ports labels pods &name &@ $map $metrics `[]` `{}`".split(" "),
  ],
  (inner, random, name) => [
    () => `${name}(${inner()})`,
    () => `${name}(${inner()}, ${inner()})`,
    () => `${name}(${random.some(4, inner).join(", ")})`,
    () => `(${inner()} ${random.pick("+ - * / // % == < >= && || |".split(" "))} ${inner()})`,
    () =>
      `${inner()}${random.pick(["[*]", "[]", ".*", `[?${inner()}]`, `[${random.some(3, () => random.pick(numbers)).join(":")}]`])}`,
    () => random.pick([`[${inner()}, ${inner()}]`, `{a: ${inner()}}`, `let $v = ${inner()} in [$v, ${inner()}]`]),
  ],
);

export const cel = (object) =>
  grammar(
    () => [...keysIn("src/languages/cel"), ...literalsIn("src/languages/cel")],
    [
      numbers,
      quoted,
      [
        object,
        `${object}.list`,
        `${object}.map`,
        ..."null true 1u b'\\xff' [] {} duration('1s') timestamp(0)".split(" "),
      ],
    ],
    (inner, random, name) => [
      () => `${name}(${random.some(2, () => `dyn(${inner()})`).join(", ")})`,
      () => `dyn(${inner()}).${name}(${random.some(2, () => `dyn(${inner()})`).join(", ")})`,
      () => `(dyn(${inner()}) ${random.pick("+ - * / % == < && || in".split(" "))} dyn(${inner()}))`,
      () =>
        `dyn(${inner()}).${random.pick(["all", "exists", "map", "filter", "sortBy"])}(v, ${random.pick(["v", inner()])})`,
      () =>
        random.pick([`[${inner()}, ${inner()}]`, `{${inner()}: ${inner()}}`, `${inner()}[${inner()}]`, `-${inner()}`]),
    ],
  );
