// Each line of trees.txt is the spec of an `assert` and of an `error`, and each of expressions.txt has its value noted.
// Both look at the Thing below.
import { readFileSync } from "node:fs";
import { bind, header, show, withSpec } from "./words.js";

const linesOf = (name) =>
  readFileSync(new URL(name, import.meta.url), "utf8")
    .split("\n")
    .filter(Boolean);

const definition = (kind, scope) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.example.com` },
  spec: {
    group: "example.com",
    scope,
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
});

export const fixtures = [
  definition("Thing", "Namespaced"),
  definition("Planet", "Cluster"),
  "{apiVersion: example.com/v1, kind: Planet, metadata: {name: mars}}",
  `apiVersion: example.com/v1
kind: Thing
metadata: {name: it, namespace: default, labels: {a: b, num: "1"}}
spec:
  int: 3
  zero: 0
  big: 9007199254740993
  float: 1.5
  text: hello
  digits: "3"
  empty: ""
  flag: true
  unset: false
  none: null
  parens: (x)
  arrow: a->b
  lines: "one\\ntwo\\n"
  date: "2024-01-02T03:04:05Z"
  numbers: [3, 1, 2]
  words: [b, a]
  nothing: []
  hollow: {}
  map: {a: 1, b: {c: 2}}
  "a.b": 1
  "1": one
  items: [{name: a, size: 1, tags: [x]}, {name: b, size: 2}]
  mixed: [1, a, null, [], {}]`,
];

const judging = (verb, tree) => ({
  "chainsaw-test.yaml": `${header}spec:
  bindings: [{name: three, value: 3}, {name: list, value: [3, 1, 2]}, {name: word, value: hello}]
  namespace: default
  steps: [{try: [{${verb}: {file: tree.yaml}}]}]`,
  "tree.yaml": `apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: it}\nspec:\n  ${tree}\n`,
});

export const trees = Object.fromEntries(
  linesOf("trees.txt").flatMap((tree) => ["assert", "error"].map((verb) => [`${verb} ${tree}`, judging(verb, tree)])),
);

export const expressions = Object.fromEntries(
  linesOf("expressions.txt").map((text) => {
    const it = "(x_k8s_get($client, 'example.com/v1', 'Thing', 'default', 'it').spec)";
    const value = text.startsWith("cel;")
      ? `(${text.replaceAll("$it", "bindings.resolve('it')")})`
      : `($it | (${text}))`;
    const bindings = bind({ it, three: 3, written: { a: 1, b: [] }, value });
    return [text, withSpec({ namespace: "default", bindings, steps: [{ try: [show("[$value]")] }] })];
  }),
);
