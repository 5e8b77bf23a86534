// Trials that need no cluster.
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";

const mebibyte = 2 ** 20;
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i)).join("");
const line = (value) => `${JSON.stringify(value)}\n`;
const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
const clean = /: 0 errors/;

const lint = (name, text, says) => ({ args: "lint cases", files: { [`cases/a/${name}`]: text }, says });
const step = (text, says) => lint("00-a.yaml", text, says);
const template = (text, says) => lint("00-a.gotmpl.yaml", text, says);
const chainsaw = (steps, says) =>
  lint(
    "chainsaw-test.yaml",
    line({ apiVersion: "chainsaw.kyverno.io/v1alpha1", kind: "Test", metadata: { name: "a" }, spec: { steps } }),
    says,
  );
const assertion = (key) => ({ try: [{ assert: { resource: { apiVersion: "v1", kind: "Pod", [key]: true } } }] });
const cel = (celExpr, says) =>
  lint(
    "00-assert.yaml",
    line({
      apiVersion: "kuttl.dev/v1beta1",
      kind: "TestAssert",
      resourceRefs: [{ apiVersion: "v1", kind: "Pod", name: "a", ref: "a" }],
      assertAll: [{ celExpr }],
    }),
    says,
  );
const dialogue = (text, says) => ({
  args: "lint a.console.yaml",
  files: { "a.console.yaml": `markers: {"> ": ready}\n${text}` },
  says,
});
const imported = (name, content, says) => ({ args: `history import ${name}`, files: { [name]: content }, says });
const exchange = (files, says) => ({ args: "history import .", files: { "tests.jsonl": "", ...files }, says });
const laughs = times(9, (i) => `l${i + 1}: &l${i + 1} [${`*l${i},`.repeat(9)}]\n`);
const gzippedZeros = (mebibytes) => Buffer.concat(Array(mebibytes).fill(gzipSync(Buffer.alloc(mebibyte))));

function record(cases, events, args = "") {
  const at = 1e12;
  const found = Array.from({ length: cases }, (_, id) => ({
    id,
    name: `c${id}`,
    group: "t",
    directory: `t/c${id}`,
    rerun: "r",
  }));
  const text = [
    line({ at, type: "run-started", format: 1, id: "a", version: "0", name: "" }),
    line({ at, type: "cases-found", cases: found, parallel: 1 }),
    times(cases, (id) =>
      [
        line({ at, type: "case-started", case: id, namespace: "n" }),
        line({ at, type: "step-started", case: id, role: "step", name: "s", assertions: 1 }),
        events(at),
        line({ at, type: "step-finished", case: id, problems: [] }),
        line({ at, type: "case-finished", case: id, status: "passed" }),
      ].join(""),
    ),
    line({ at, type: "run-finished", status: "passed", problems: [] }),
  ];
  return {
    args: `report events.jsonl --report xml,html,junit-test${args}`,
    files: { "events.jsonl": text.join("") },
    says: /tests\.xml/,
  };
}

export const pastLimits = {
  "file: 65 MiB": () => step("#".repeat(65 * mebibyte), /limit of 64 MiB/),
  "file: endless": () => ({ args: "lint --config /dev/zero", says: /limit of 64 MiB/ }),
  "file: endless standard input": () => ({
    args: "history import a.xml --changed -",
    stdin: "/dev/zero",
    says: /limit of 64 MiB/,
  }),
  "YAML: a document of 9 million characters": () => step(`a: ${"x".repeat(9e6)}`, /8 million characters/),
  "YAML: 10 million documents": () => step("---\n".repeat(1e7), /50,000 documents/),
  "YAML: 30 million values": () => step(`---\na: [${"1,".repeat(3e6)}]\n`.repeat(10), /4 million values/),
  "YAML: 20 million values, as JSON": () =>
    step(`---\n{"a": [${"{},".repeat(2e6)}1]}\n`.repeat(10), /4 million values/),
  "YAML: a million levels": () => step(`a: ${"[".repeat(1e6)}`, /200 levels/),
  "YAML: a million levels, as JSON": () => step(`{"a": ${"[".repeat(1e6)}${"]".repeat(1e6)}}`, /200 levels/),
  "YAML: aliases of aliases": () => step(`l0: &l0 [a]\n${laughs}`, /aliases expand past/),
  "YAML: 100,000 repairs": () =>
    step(
      times(1e5, (i) => `k${i}: "a"#b\n`),
      /forms that YAML 1.2 forbids/,
    ),
  "template: a text that doubles": () =>
    template('{{ $s := "x" }}{{ range until 99 }}{{ $s = print $s $s }}{{ end }}', /limit for a template/),
  "template: loops in loops": () =>
    template("{{ range until 9999 }}{{ range until 9999 }}{{ end }}{{ end }}", /limit for a template/),
  "template: endless recursion": () =>
    template('{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', /limit for a template/),
  "JMESPath: 20,000 levels": () => chainsaw([assertion(`(${"(".repeat(2e4)}a${")".repeat(2e4)})`)], /250/),
  "CEL: 20,000 levels": () => cel(`${"(".repeat(2e4)}a${")".repeat(2e4)}`, /250/),
  "CEL: a million characters": () => cel(`${"true && ".repeat(125_000)}true`, /100,000/),
  "Rego: 100,000 fragments": () => ({
    args: "lint a.yaml",
    files: { "a.yaml": `${head}---\n`.repeat(1e5) },
    says: /5000 fragments/,
  }),
  "console: aliases of aliases": () => dialogue(`l0: &l0 [a]\n${laughs}test: *l9`, /100,000 values/),
  "console: 2 million characters": () => dialogue(`test: [${"ready,".repeat(4e5)}]`, /1 million characters/),
  "JUnit: a million levels": () => imported("a.xml", "<testsuite>".repeat(1e6), /100 elements/),
  "JUnit: entities": () => imported("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>', /entities/),
  "zip: 600 MiB unpacked": () => ({
    args: "history import --classes a.jar",
    files: { "a.jar": zipSync({ "A.class": new Uint8Array(600 * mebibyte) }, { level: 1 }) },
    says: /limit of 512 MiB/,
  }),
  "exchange: 4 GiB unpacked": () => exchange({ "runs.jsonl.gz": gzippedZeros(4096) }, /limit of 1024 MiB/),
  "exchange: 10 million lines": () =>
    exchange({ "runs.jsonl": "", "tests.jsonl": '{"id":"a"}\n'.repeat(1e7) }, /2 million lines/),
  "record: an endless line": () => ({ args: "report /dev/zero", says: /256 million characters/ }),
};

const crd = (i) =>
  `---\n${head}data${i}:\n${times(120, (key) => `  field${key}:\n    description: ${"Some words about it. ".repeat(3)}\n    type: string\n`)}`;

/** `part` scales the size that is just under the limit. */
export const belowLimits = {
  "YAML: 60 MiB like CRDs": (part) => step(times(part(4700), crd), clean),
  "YAML: 49,000 documents": (part) => step(`---\n${head}`.repeat(part(49_000)), clean),
  "YAML: 3.9 million values in one list": (part) => step(`${head}a: [${"1,".repeat(part(3.9e6))}]`, clean),
  "YAML: 600,000 keys in one map": (part) => step(head + times(part(6e5), (i) => `k${i}: 1\n`), clean),
  "YAML: one key 100,000 times": (part) => step(head + "a: 1\n".repeat(part(1e5)), clean),
  "YAML: 7 million blank lines": (part) => step(`${"\n".repeat(part(7e6))}${head}`, clean),
  "YAML: aliases to 900,000 values": (part) =>
    step(`${head}a: &a [1, 2, 3, 4, 5, 6, 7, 8]\nb: [${"*a,".repeat(part(1e5))}]`, clean),
  "kuttl: 20,000 commands in a step": (part) =>
    step(`apiVersion: kuttl.dev/v1beta1\nkind: TestStep\ncommands:\n${"- command: echo a\n".repeat(part(2e4))}`, clean),
  "kuttl: 8,000 steps in a case": (part) => ({
    args: "lint cases",
    files: Object.fromEntries(Array.from({ length: part(8000) }, (_, i) => [`cases/a/${i}-a.yaml`, head])),
    says: clean,
  }),
  "Chainsaw: 20,000 steps in a test": (part) => chainsaw(Array(part(2e4)).fill(assertion("(a > b)")), clean),
  "template: 3.6 MB of output": (part) =>
    template(`${head}a:\n{{ range until ${part(9e4)} }}- ${"x".repeat(32)}{{ . }}\n{{ end }}`, clean),
  "console: 90,000 steps": (part) => dialogue(`test: [${"ready,".repeat(part(9e4))}]`, clean),
  "JUnit: 60 MiB, 500,000 cases": (part) =>
    imported(
      "a.xml",
      `<testsuite name="a">${times(part(5e5), (i) => `<testcase classname="com.example.shop.Cart${i >> 4}Test" name="adds an item to the cart, number ${i}" time="0.25"/>\n`)}</testsuite>`,
      /added 1 run/,
    ),
  "JUnit: 60 MiB of output": (part) =>
    imported(
      "a.xml",
      `<testsuite><testcase name="a"><system-out>${"a &lt; \x1b[0m b\n".repeat(part(4e6))}</system-out></testcase></testsuite>`,
      /added 1 run/,
    ),
  "exchange: 200 MiB, 800 runs of 10,000 tests": (part) => {
    const passed = Array.from({ length: 1e4 }, (_, i) => `tests/test_cart_${i}.py`);
    return exchange(
      { "runs.jsonl": times(part(800), (id) => line({ id, time: "2026-01-01", failed: [], passed })) },
      /added \d+ runs/,
    );
  },
  "changed files: 200,000": (part) => ({
    args: "history import a.xml --changed list",
    files: {
      "a.xml": '<testsuite><testcase name="a"/></testsuite>',
      list: times(part(2e5), (i) => `vendor/module${i}/file.go\n`),
    },
    says: /added 1 run/,
  }),
  "record: 40,000 cases": (part) => record(part(4e4), () => ""),
  "record: a million short lines of output": (part) =>
    record(1, (at) => line({ at, type: "log", case: 0, kind: "output", text: "." }).repeat(part(1e6))),
  "record: 400,000 intervals": (part) =>
    record(1, (at) =>
      times(part(4e5), (i) =>
        line({
          at,
          type: "interval",
          lane: "pods",
          subject: `p${i % 999}`,
          from: at + i,
          to: at + i,
          level: "info",
          message: "Running",
        }),
      ),
    ),
};
