// What is fuzzed. `run` gets the input, the exports of `modules`, and a file that holds the input. Nothing here runs a
// command or opens a connection: suites are only loaded, and the current folder is a scratch one.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { Writable } from "node:stream";
import { zipSync } from "fflate";
import * as celCases from "../../test/unit/cel/cases.js";
import * as chainsawCel from "../../test/unit/cel/chainsaw-cases.js";
import * as jmespathCases from "../../test/unit/jmespath/cases.js";
import * as treeCases from "../../test/unit/tree/cases.js";
import * as grammars from "./grammars.js";
import { blocksIn, filesAt, literalsIn, objectsIn } from "./samples.js";

const warn = () => {};
const sourceOf = () => ({ file: "input", line: 1 });
const stored = "test/unit/stored/format-1";
const wrapped = (objects, wrap) => objects.map((text) => JSON.stringify(wrap(JSON.parse(text))));

const pem = (label) => btoa(`-----BEGIN ${label}-----\naGk=\n-----END ${label}-----\n`);

function write(files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(name.replace(/[^/]*$/, "."), { recursive: true });
    writeFileSync(name, text);
  }
}

/** For parsers whose callers expect an error of another class. */
function expecting(name, work) {
  try {
    work();
  } catch (error) {
    if (!name.test(error.constructor.name)) throw error;
  }
}

async function bound({ Bindings, compileTemplate }, values) {
  let all = Bindings.empty;
  for (const [name, value] of Object.entries(values))
    all = all.with(name, await (await compileTemplate(value, sourceOf, "jp")).evaluate(all, null));
  return all;
}

const expressions = (compiler, cases, folder, generate) => ({
  modules: ["checks/tree/index"],
  words: [folder],
  samples: () => [...cases.values, ...cases.errors].map((row) => [row].flat()[0]),
  generate,
  async run(text, code) {
    const template = await code.compileTemplate(`(${text})`, sourceOf, compiler);
    await template.render(await bound(code, cases.bindings), cases.object);
  },
});

const suite = (file, words, samples, besides = {}) => ({
  modules: ["config/load", "runner/load"],
  words,
  structure: "yaml",
  samples,
  async run(text, { loadConfig, loadRun }) {
    // No URL, and no path that leaves this folder.
    write({ ...besides, [file]: text.replace(/(?<![\w-])(\.\.|\/)/g, "_") });
    const config = await loadConfig({ dirs: ["cases"], cluster: { offline: true } });
    const { suite: loaded } = await loadRun(config, { warn, ui: { tell() {} } });
    for (const entry of await loaded.findCases()) await entry.load("ns", warn);
  },
});

const kuttlObjects = () =>
  objectsIn("test/cluster/kuttl", "test/cluster/extensions", "test/unit/controllers", "test/cluster/monitors");
const ofKind = (kind, keys) => [
  ...wrapped(
    kuttlObjects().filter((text) => keys.test(text)),
    (fields) => ({ apiVersion: "seatrial/v1", kind, ...fields }),
  ),
  ...[
    ...blocksIn("guides/writing-tests", "guides/assertions", "guides/operator", "guides/monitors", "reference/cel"),
    ...filesAt("examples", /\.yaml$/),
  ].filter((text) => text.includes(`kind: ${kind}`)),
];
const someSteps = () => filesAt("examples/basics", /\.yaml$/);

export const targets = {
  yaml: {
    modules: ["languages/yaml/read"],
    words: ["src/languages/yaml"],
    samples: () => [...literalsIn("test/unit/yaml"), ...someSteps()],
    run(text, { parseYaml }) {
      for (const { value, sourceOf } of parseYaml(text, "input", { warn })) sourceOf(Object.keys(value).slice(0, 1));
    },
  },
  "yaml-value": {
    modules: ["languages/yaml/read"],
    samples: () => literalsIn("test/unit/yaml"),
    run: (text, { parseYamlValue }) => parseYamlValue(text),
  },
  json: {
    modules: ["data/json"],
    samples: () => [celCases.objectText, ...literalsIn("test/unit/data/json.test.js")],
    run: (text, { parseJson }) => expecting(/SyntaxError/, () => parseJson(text)),
  },
  template: {
    modules: ["languages/template/render"],
    words: ["src/languages/template"],
    samples: () =>
      literalsIn("test/unit/template").filter(
        (text) => text.includes("{{") && !/genPrivateKey|derivePassword/.test(text),
      ),
    generate: grammars.template,
    run(text, { renderTemplate }) {
      const Vars = { s: "hello", n: 3, nul: null, l: [1, "a", null, [2]], m: { b: 2, d: { x: 1 } } };
      const { sourceLine } = renderTemplate(text, "input", { Namespace: "ns", Vars });
      sourceLine(2);
    },
  },
  jmespath: expressions("jp", jmespathCases, "src/languages/jmespath", grammars.jmespath),
  "cel-chainsaw": expressions("cel", chainsawCel, "src/languages/cel", grammars.cel("object")),
  "cel-kuttl": {
    modules: ["languages/cel/compile", "data/json"],
    words: ["src/languages/cel"],
    samples: () => [
      ...Object.values(celCases.truths).flat(),
      ...[...celCases.errors, ...celCases.refusals].map(([text]) => text),
    ],
    generate: (() => {
      const value = grammars.cel("x");
      return (random) => `dyn(${value(random)}) == 1`;
    })(),
    run(text, { compileCel, parseJson }) {
      const { reason = "" } = compileCel(text, ["x"], sourceOf()).evaluate({ x: parseJson(celCases.objectText) });
      if (/call stack|Cannot read prop|is not a function/.test(reason)) throw new Error(reason);
    },
  },
  tree: {
    modules: ["checks/tree/index", "languages/yaml/read"],
    words: ["test/unit/tree/cases.js"],
    structure: "yaml",
    samples: () => treeCases.verdicts.map(([tree]) => JSON.stringify(tree)),
    async run(text, code) {
      for (const { value } of code.parseYaml(text, "input", { warn }))
        await (await code.compileTree(value, sourceOf, "jp")).match(
          treeCases.object,
          await bound(code, treeCases.bindings),
        );
    },
  },
  selector: {
    modules: ["data/selector"],
    samples: () => ["tier=web,!slow", "os in (linux, mac),a.b/c notin (x)", "n>3, m != 4,k==", "a"],
    run: (text, { parseSelector }) => parseSelector(text)({ tier: "web", n: "4" }),
  },
  "shell-words": {
    modules: ["formats/common/command-line", "console/definition/placeholders"],
    samples: () => [
      ...literalsIn("test/unit/kuttl/words.test.js"),
      "echo \"$(a '${A}')\" `b` ${A} <<E\n${A}\nE\n",
      'eval ${A}; sh -c "${A}"',
    ],
    run(text, { expand, splitWords, namesNamespace, quoteVariables, refuseCapturesAsCode }) {
      quoteVariables(text, new Set(["A"]));
      expecting(/UserError/, () => refuseCapturesAsCode(text, () => true));
      namesNamespace(splitWords(expand(text, { A: "a 'b" })));
    },
  },
  "durations-and-times": {
    modules: ["util/duration", "history/times", "languages/jmespath/quantity"],
    samples: () => [
      "1h30m2.5s",
      "250ms",
      ".5",
      "1µs",
      "2026-01-31T09:30:00.5+01:00",
      "2026/01/31 09:30",
      "1.5Gi",
      "-12e3",
      "100m",
    ],
    run(text, { parseDuration, parseTime, parseQuantity, formatQuantity }) {
      if ([parseDuration(text), parseTime(text)].some(Number.isNaN)) throw new Error("it gives NaN");
      expecting(/FatalError|EvaluationError/, () => parseQuantity(text) && formatQuantity(parseQuantity(text)));
    },
  },
  "flag-values": {
    modules: [
      "formats/chainsaw/values",
      "formats/rego/params",
      "cli/arguments",
      "suites/git-url",
      "console/definition/address",
      "data/selector",
    ],
    samples: () => [
      "a.b[0].c=1,d={x,y},e=\\,",
      'k="a,b",l=2',
      "git+https://u:p@h/r.git//dir?ref=v1",
      "git@h:r.git",
      "[::1]:23",
      "host:22",
    ],
    run(text, code) {
      for (const parse of [
        code.splitPairs,
        code.labelSet,
        code.parseGitUrl,
        code.parseAddress,
        code.parseLabels,
        (one) => code.parseParams([one]),
      ])
        expecting(/UserError|InvalidArgumentError/, () => parse(text));
      code.assign({}, text, "--set");
    },
  },
  "kuttl-step": suite("cases/a/00-step.yaml", ["src/formats/kuttl/schema.ts"], () => [
    ...ofKind("TestStep", /^\{"(commands|delete|apply|requires|reject|unitTest|kubeconfig)/),
    ...someSteps(),
  ]),
  "kuttl-assert": suite("cases/a/00-assert.yaml", ["src/formats/kuttl/schema.ts"], () => [
    ...ofKind("TestAssert", /^\{"(timeout|commands|collectors|resourceRefs|logs|assert|ready|match)/),
    ...someSteps(),
  ]),
  "kuttl-config": suite(
    "seatrial.yaml",
    ["schema", "controllers", "monitors"].map((name) => `src/formats/kuttl/${name}.ts`),
    () => ofKind("TestSuite", /^\{"(testDirs|hooks|controllers|monitors|timeouts|parallel|crdDir|strict)/),
    { "cases/a/00-step.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a}}" },
  ),
  "chainsaw-test": suite("cases/a/chainsaw-test.yaml", ["src/formats/chainsaw/schema.ts"], () => [
    ...filesAt("examples/chainsaw", /chainsaw-test\.yaml$/),
    ...wrapped(
      objectsIn("test/cluster/chainsaw").filter((text) =>
        /^\{"(apply|assert|create|command|delete|describe|error|events|get|patch|podLogs|proxy|script|sleep|update|wait)":\{/.test(
          text,
        ),
      ),
      (operation) => ({
        apiVersion: "chainsaw.kyverno.io/v1alpha1",
        kind: "Test",
        metadata: { name: "a" },
        spec: { steps: [{ try: [operation] }] },
      }),
    ),
  ]),
  "rego-document": {
    modules: ["formats/rego/document", "formats/rego/fixtures", "checks/rego/module"],
    words: ["src/formats/rego"],
    samples: () => [
      ...filesAt("examples/rego", /\.yaml$/),
      ...blocksIn("guides/rego"),
      ...literalsIn("test/unit/rego", "test/integration/rego", "test/cluster/rego").filter((text) =>
        text.includes("\n"),
      ),
    ],
    run(_text, { readDocument, checksOf, Fixtures, likelySyntax, startOf }, file) {
      for (const module of checksOf(readDocument(file, new Fixtures([file], warn), warn).parts)) {
        likelySyntax(module);
        startOf(module);
      }
    },
  },
  "console-file": {
    modules: ["formats/console/load"],
    words: ["src/formats/console", "src/console/definition"],
    structure: "yaml",
    samples: () => {
      const [whole] = filesAt("examples/console/router.yaml");
      const base = { markers: { "> ": "ready" }, prompts: ["ready"], test: ["ready"] };
      const parts = objectsIn("test/unit/console", "test/integration/console").filter((text) =>
        /^\{"(markers|patterns|target|options|values|secrets|triggers|actions|test)"/.test(text),
      );
      return [
        whole,
        ...blocksIn("guides/console"),
        ...wrapped(parts, (part) => ({ ...base, ...part })),
        ...literalsIn("test/unit/console/load.test.js").filter((text) => text.includes("\n")),
      ];
    },
    run: (_text, { isDialogueFile, loadDialogue }, file) => [isDialogueFile(file), loadDialogue(file, warn)],
  },
  "console-stream": {
    modules: [
      "console/transports/telnet",
      "console/text/matcher",
      "console/text/redactor",
      "console/definition/markers",
    ],
    isBinary: true,
    samples: () => [
      "\xff\xfd\x18\xff\xfa\x18\x01\xff\xf0\xff\xfb\x01\xff\xfd\x1flogin: ",
      "show fw\r\0\r\n\x1b[32mfw 1.0\x1b[0m\r\n> ",
      "\x1b]0;title\x07hun\x1b[1mter2 \rhunter2\r\n\xc3\xa9\xff\xff> > ",
    ],
    run(text, { Telnet, Matcher, Redactor, textMarker, patternMarker }) {
      const bytes = Buffer.from(text, "latin1");
      const redactor = new Redactor();
      redactor.add("hunter2");
      const matcher = new Matcher({
        markers: [textMarker("ready", "> "), textMarker("green", "\x1b[32m"), patternMarker("fw", "fw (?P<v>\\S+)$")],
        prompts: new Set(["ready"]),
        forbidden: new Set(bytes.length % 2 === 0 ? ["fw"] : []),
        splitsAtReturn: bytes.length % 3 === 0,
        onJudged: ({ raw, endsLine }) => redactor.hideNext(raw, endsLine),
      });
      matcher.typed("show fw");
      const [telnet, decoder, pieces] = [new Telnet(warn), new TextDecoder(), []];
      for (let at = 0, size = 1; at < bytes.length; at += size++) {
        pieces.push(telnet.decode(bytes.subarray(at, at + size)));
        matcher.push(decoder.decode(pieces.at(-1), { stream: true }));
        if (size % 2) matcher.settleIfPrompted();
        else matcher.settle(size % 4 ? "quiet" : "silent");
      }
      if (!Buffer.concat(pieces).equals(new Telnet(warn).decode(bytes)))
        throw new Error("the data depends on where packets end");
    },
  },
  "known-hosts": {
    modules: ["console/transports/known-hosts"],
    samples: () => [
      "[router.example]:2222,*.a?c,!b ssh-ed25519 AAAA note\n",
      "@revoked * ssh-rsa AAAA\n# note\n|1|c2FsdA==|aGFzaA== ssh-rsa AAAA\n",
    ],
    run: (_text, { knownKeys }, file) => knownKeys(file, "router.example", 2222),
  },
  kubeconfig: {
    modules: ["kube/connection/kubeconfig", "kube/connection/proxy-choice"],
    words: ["src/kube/connection/kubeconfig-entries.ts"],
    structure: "yaml",
    samples: () =>
      [
        { token: "t", as: "a", "as-groups": ["g"], "as-user-extra": { k: ["v"] } },
        {
          username: "u",
          password: "p",
          "client-certificate-data": pem("CERTIFICATE"),
          "client-key-data": pem("PRIVATE KEY"),
        },
        {
          exec: {
            apiVersion: "client.authentication.k8s.io/v1",
            command: "c",
            args: ["a"],
            env: [{ name: "A", value: "b" }],
            interactiveMode: "Never",
          },
        },
        { "auth-provider": { name: "oidc", config: { "id-token": "t" } } },
      ].map((user) =>
        JSON.stringify({
          kind: "Config",
          "current-context": "c",
          contexts: [{ name: "c", context: { cluster: "k", user: "u", namespace: "n" } }],
          clusters: [
            {
              name: "k",
              cluster: {
                server: "https://api.example:6443/a",
                "proxy-url": "socks5://p.example:1",
                "certificate-authority-data": pem("CERTIFICATE"),
                extensions: [{ name: "e", extension: {} }],
              },
            },
          ],
          users: [{ name: "u", user }],
        }),
      ),
    run(_text, { loadAccess, kubeconfigText, chooseProxy }, kubeconfig) {
      const access = loadAccess({ kubeconfig, env: {} });
      kubeconfigText(access);
      chooseProxy(access.cluster, { HTTPS_PROXY: "p.example:1", NO_PROXY: ".example,10.0.0.0/8" });
    },
  },
  junit: {
    modules: ["history/import/report"],
    words: ["src/history/import", "test/unit/history/junit.test.js"],
    samples: () =>
      [
        ["shop", "shop.CartTest$A", "adds"],
        ["pytest", "tests.test_a.TestB", "test_c[1]"],
        ["a.example/b", "b", "TestA/b"],
        ["a.test.ts", "a.test.ts", "b"],
        ["e2e", "e2e", "a #1"],
        ["x", "test", "y"],
      ].map(
        ([suite, classname, name]) =>
          `<?xml version="1.0"?>\n<testsuites><testsuite name="${suite}" timestamp="2024-05-01T10:00:00">\n<properties><property name="go.version"/></properties>\n<testcase classname="${classname}" name="${name}" time="1,200.5" assertions="1"><failure message="&lt;"><![CDATA[a]]></failure></testcase>\n</testsuite></testsuites>`,
      ),
    run: (text, { readReport }) => readReport(text, "input", "/repo"),
  },
  "job-log": {
    modules: ["history/github/logs"],
    samples: () =>
      literalsIn("test/unit/history/crawl.test.js").filter((text) => /FAIL|ERROR|error|testsuite/.test(text)),
    run: (text, { failuresInLog }) => failuresInLog(text),
  },
  "changed-files": {
    modules: ["history/change"],
    samples: () => ['src/a.py\r\n# note\n"b\\303\\251\\t.go"\n/repo/c/../d\n.\\e\\f'],
    run: (_text, { readChangedFiles }, file) => readChangedFiles(file, "/repo"),
  },
  "source-imports": {
    modules: ["select/checkout/facts"],
    samples: () =>
      literalsIn("test/unit/select/checkout.test.js").filter((text) => /import|package|require|func/.test(text)),
    run: (text, { factsOf }) => ["go", "python", "script", "jvm"].map((language) => factsOf(text, language)),
  },
  "class-files": {
    modules: ["history/import/class-files"],
    isBinary: true,
    samples() {
      const one = "\xca\xfe\xba\xbe\0\0\0\x34\0\x04\x01\0\x03a/B\x07\0\x01\x01\0\x08(La/C;)V\0\x21\0\x02";
      return [
        one,
        Buffer.from(zipSync({ "a/B.class": Buffer.from(one, "latin1") }, { mtime: 1e12 })).toString("latin1"),
      ];
    },
    run(text, { readClassFiles }) {
      const name = text.startsWith("PK") ? "a.jar" : "a.class";
      write({ [name]: Buffer.from(text, "latin1") });
      readClassFiles([name]);
    },
  },
  record: {
    modules: [
      "record/merge",
      "record/run-state",
      "report/files",
      "report/terminal",
      "report/screen",
      "history/import/record",
    ],
    words: ["src/record/shapes.ts"],
    structure: "lines",
    samples: () => filesAt(`${stored}/record`),
    async run(text, code, file) {
      write({ "other.jsonl": text.replace('"id":"', '"id":"2').replace('"index":1', '"index":2') });
      const run = await code.mergeRecords(text.length % 2 ? [file] : [file, "other.jsonl"]);
      const state = new code.RunState();
      const screen = new code.Screen(new Writable({ write: (_chunk, _encoding, done) => done() }));
      const terminal = new code.TerminalReporter(state, screen, { verbose: true });
      for await (const event of run.events()) {
        state.apply(event);
        terminal.onEvent(event);
      }
      if (!state.status) terminal.finishIncomplete();
      for (const format of code.reportFormats)
        await code.writeReport(run, format, { directory: ".", name: "report", granularity: "step" });
      code.batchOfRun(state, {}, "/");
    },
  },
  exchange: {
    modules: ["history/import/exchange"],
    words: ["src/history/import/exchange.ts"],
    structure: "lines",
    // One line that would do for any of the files.
    samples: () => [
      JSON.stringify(
        Object.assign(
          ...["tests", "deps", "runs"].map((part) =>
            JSON.parse(filesAt(`${stored}/exchange/${part}.jsonl`)[0].split("\n")[0]),
          ),
        ),
      ),
    ],
    run(text, { readExchange }) {
      write(Object.fromEntries(["runs", "tests", "commits", "deps", "flaky"].map((part) => [`${part}.jsonl`, text])));
      return readExchange(".", warn).runs.map(({ results }) => results);
    },
  },
  "history-file": {
    modules: ["history/read", "history/write", "history/export", "history/import/exchange"],
    isBinary: true,
    samples({ addToHistory, readExchange }) {
      for (const part of ["runs", "tests", "commits", "deps"])
        write({ [`${part}.jsonl`]: filesAt(`${stored}/exchange/${part}.jsonl`)[0] });
      addToHistory("sample.db", [readExchange(".", warn)]);
      return [readFileSync("sample.db", "latin1")];
    },
    // Most of the file is empty, and what is added or cut shifts every page.
    generate(random) {
      const bytes = readFileSync("sample.db");
      const used = [...bytes.keys()].filter((at) => bytes[at] !== 0);
      for (let left = 1 + random.below(2); left > 0; left--) bytes[random.pick(used)] = random.below(256);
      return bytes.toString("latin1");
    },
    run(text, { readHistory, readAsBatch, exportHistory, addToHistory }) {
      write({ "history.db": Buffer.from(text, "latin1") });
      rmSync("out", { recursive: true, force: true });
      exportHistory(readHistory("history.db"), "out");
      addToHistory("history.db", [readAsBatch("sample.db")]);
    },
  },
};
