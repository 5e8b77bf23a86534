// What a run prints, writes and records.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, inject } from "vitest";
import { shellJoin } from "../../../src/util/shell.ts";
import { eventually } from "../../support/api.js";
import { briefly } from "../../support/cases.js";
import { bin, configMap, Project, script, testSuite } from "../../support/cli.js";
import { keep, object, onBare, parseXml, test } from "./support.js";

const formats = ["xml", "json", "tap"];
const outline = (cases) => cases.map(({ classname, name, failure }) => [classname, name, failure?.message]);

describe("one run's reports", () => {
  const project = new Project();
  let live;
  beforeAll(async () => {
    project.write({
      "kuttl-test.yaml": testSuite({ metadata: { name: "nightly" } }),
      "e2e/t/good/0-make.yaml": configMap("a"),
      "e2e/t/good/0-assert.yaml": configMap("a"),
      "e2e/t/good/0-errors.yaml": configMap("b"),
      "e2e/t/bad/2-first.yaml": script("true"),
      "e2e/t/bad/10-second.yaml": script("echo why; false"),
      "e2e/t/bad/11-unreached.yaml": script("true"),
      "u/broken/0-a.yaml": "kind: [\n",
    });
    live = await project.run(`test e2e/t u ${keep} --monitors report --report ${formats}`, onBare);
  });
  afterAll(() => project.remove());

  test("XML has kuttl's shape, with the case that did not load", () => {
    const report = parseXml(project.read("kuttl-report.xml"));
    expect(report).toMatchObject({
      name: "nightly",
      tests: "6",
      failures: "2",
      time: expect.stringMatching(/^\d+\.\d{3}$/),
    });
    expect(report.testsuite).toMatchObject([
      { name: "e2e/t", tests: "5", failures: "1", timestamp: expect.stringMatching(/^\d{4}-.*Z$/) },
      { name: "u", tests: "1", failures: "1" },
    ]);
    const cases = report.testsuite.flatMap(({ testsuite }) => testsuite).flatMap(({ testcase }) => testcase);
    expect(outline(cases)).toEqual([
      ["bad", "setup", undefined],
      ["bad", "step 10-second", "failed in step 10-second"],
      ["bad", "step 2-first", undefined],
      ["good", "setup", undefined],
      ["good", "step 0-make", undefined],
      ["broken", "setup", "failed in setup"],
    ]);
    expect(cases[1].failure).toMatchObject({ type: "", text: expect.stringMatching(/10-second\.yaml:5[\s\S]*\| why/) });
    expect(cases.map(({ assertions }) => assertions).join()).toBe("0,0,0,0,2,0");
  });

  test("JSON has the same keys, with times as text and no zero assertions", () => {
    const report = JSON.parse(project.read("kuttl-report.json"));
    expect(report).toMatchObject({ name: "nightly", tests: 6, failures: 2, time: expect.any(String) });
    const times = { timestamp: expect.any(String), time: expect.stringMatching(/^\d+\.\d{3}$/) };
    expect(report.testsuite[0].testsuite[1].testcase).toEqual([
      { classname: "good", name: "setup", ...times },
      { classname: "good", name: "step 0-make", assertions: 2, ...times },
    ]);
  });

  test("TAP has a point for each case", () => {
    const lines = project.read("kuttl-report.tap").split("\n");
    expect(lines.filter((line) => /^\S/.test(line))).toEqual([
      "TAP version 13",
      "1..3",
      "not ok 1 - e2e/t/bad",
      "ok 2 - e2e/t/good",
      "not ok 3 - u/broken",
    ]);
  });

  test("the record draws the same output and reports again", async () => {
    const again = await project.run(`report --report ${formats} --artifacts-dir again`);
    const withoutPaths = (text) => text.replace(/^(report|record): .*\n/gm, "");
    expect(withoutPaths(again.stdout)).toBe(withoutPaths(live.stdout));
    for (const format of formats)
      expect(project.read(`again/kuttl-report.${format}`)).toBe(project.read(`kuttl-report.${format}`));
    expect([live.code, again.code]).toEqual([1, 0]);
    expect(project.read(".seatrial/runs/.gitignore")).toBe("*\n");
  });

  test("granularity test gives a testcase for each case, and --quiet only failures", async () => {
    const { stdout } = await project.run("report --report xml --report-name cases --report-granularity test --quiet");
    expect(outline(parseXml(project.read("cases.xml")).testsuite[0].testcase)).toEqual([
      ["t", "bad", "failed in step 10-second"],
      ["t", "good", undefined],
    ]);
    expect(stdout).toContain("FAIL  bad");
    expect(stdout).not.toContain("PASS");
  });

  test("--verbose shows the log of a case that passed", async () => {
    expect(live.stdout).not.toContain("created ConfigMap a");
    expect((await project.run("report --verbose")).stdout).toContain("created ConfigMap a");
  });
});

/** All that a run with `--record record` printed and wrote. */
const everything = (project, { output }) =>
  [
    output,
    project.read("record/events.jsonl"),
    project.read(".seatrial/history.db"),
    ...formats.map((format) => project.read(`kuttl-report.${format}`)),
  ].join();

describe.concurrent("whole runs", () => {
  test("text from names and commands stays text", async ({ project }) => {
    const name = `<b a="&">\x1b[31m # TODO`;
    const printed = String.raw`printf '</failure>]]>&\033]0;title\007\033[2J\000\377\nok 9\n'; false`;
    project.write({ [`t/${name}/0-a.yaml`]: script(printed) });
    const { code, output } = await project.run(`test t ${keep} --report ${formats}`, onBare);
    expect(code).toBe(1);
    for (const text of [output, project.read("kuttl-report.xml"), project.read("kuttl-report.tap")]) {
      expect(text).not.toMatch(/(?!\n)\p{Cc}/u);
    }
    const [suite] = parseXml(project.read("kuttl-report.xml")).testsuite[0].testsuite;
    expect(suite.name).toBe('<b a="&"> # TODO');
    expect(suite.testcase[1].failure.text).toContain("| </failure>]]>&");
    expect(project.read("kuttl-report.tap").match(/^(not )?ok .*/gm)).toEqual(['not ok 1 - t/<b a="&"> \\# TODO']);
  });

  const base64 = (text) => Buffer.from(text).toString("base64");
  const secret = (fields) => object("v1", "Secret", "s", fields);
  const holding = (password) => secret({ stringData: { password } });
  const cel = { resourceRefs: [{ apiVersion: "v1", kind: "Secret", name: "s", ref: "s" }] };

  test.for([
    [
      "a difference",
      {
        "0-a.yaml": holding("hush-hush"),
        "0-assert.yaml": [briefly(), secret({ data: { password: base64("hush-other") } })],
      },
    ],
    [
      "CEL",
      {
        "0-a.yaml": holding("hush-hush"),
        "0-assert.yaml": briefly({ ...cel, assertAll: [{ celExpr: "s.data.password == ''" }] }),
      },
    ],
    [
      "output",
      {
        "0-a.yaml": holding("hush-hush"),
        "1-b.yaml": script("kubectl -n $NAMESPACE get secret s -o yaml; cat 0-a.yaml; false"),
      },
    ],
    [
      "output before it is applied",
      { "0-a.yaml": script("cat 1-b.yaml"), "1-b.yaml": [script("false"), holding("hush-hush")] },
    ],
    ["a refusal", { "0-a.yaml": secret({ data: { password: "hush-hush" } }) }],
    [
      "another object, in quotes",
      {
        "0-a.yaml": [holding('hush"hush\\'), configMap("a", { url: 'db://hush"hush\\' })],
        "0-assert.yaml": [briefly(), configMap("a", { url: "" })],
      },
    ],
    ["a template variable", { "0-a.gotmpl.yaml": script("echo {{ .Vars.token }}; false") }],
  ])("a secret does not show in %s", async ([, files], { project }) => {
    for (const [name, content] of Object.entries(files)) project.write({ [`t/c/${name}`]: content });
    const flags = `--verbose --monitors report --record record --report ${formats} --template-var token=hush-variable`;
    const result = await project.run(`test t ${keep} ${flags}`, onBare);
    expect(result.stdout).toContain("FAIL  c  in step");
    expect(everything(project, result)).not.toMatch(new RegExp(`hush|${base64("hush-h")}|${base64("hush-o")}`));
    expect(project.has(".seatrial/runs")).toBe(false);
  });

  test("--suppress-log events leaves them out", async ({ project, proxyTo }) => {
    const proxy = await proxyTo("bare");
    project.write({ "t/c/0-a.yaml": script("false") });
    const readsEvents = async (flags) => {
      await project.run(`test t --kubeconfig proxied ${keep}${flags}`);
      return proxy.requests.splice(0).some(({ path }) => path.endsWith("/events"));
    };
    expect([await readsEvents(""), await readsEvents(" --suppress-log Events")]).toEqual([true, false]);
  });

  test("the latest twenty records are kept, and what is not ours", async ({ project }) => {
    const old = Array.from({ length: 25 }, (_, i) => `20010101T0000${10 + i}000Z-abcd`);
    for (const name of [...old, "0-mine"]) project.write({ [`.seatrial/runs/${name}/`]: "" });
    await project.write({ "t/c/0-a.yaml": script("true") }).run(`test t ${keep}`, onBare);
    const kept = readdirSync(project.path(".seatrial/runs")).sort();
    expect(kept).toEqual([".gitignore", "0-mine", ...old.slice(-19), expect.any(String)]);
  });

  test("a report that cannot be written fails a run that passed", async ({ project }) => {
    project.write({ "t/c/0-a.yaml": script("true"), taken: "a file" });
    const result = await project.run(`test t ${keep} --report xml --artifacts-dir taken`, onBare);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("cannot write the report") });
  });

  test("a terminal shows what is running, and then only the result", async ({ project, onTestFinished }) => {
    project.write({ "t/slow/0-wait.yaml": script("until [ -f ../../go ]; do sleep 0.05; done") });
    const command = shellJoin([process.execPath, bin, "test", "t", ...keep.split(" ")]);
    const env = { PATH: process.env.PATH, TERM: "xterm", KUBECONFIG: inject("bareKubeconfig") };
    const terminal = spawn("script", ["-qec", command, "/dev/null"], { cwd: project.directory, env });
    onTestFinished(() => terminal.kill("SIGKILL"));
    let screen = "";
    terminal.stdout.setEncoding("utf8").on("data", (chunk) => {
      screen += chunk;
    });
    await eventually(() => expect(screen).toMatch(/RUN.* slow .*step 0-wait/));
    project.write({ go: "" });
    expect(await once(terminal, "close")).toEqual([0, null]);
    const afterLastErase = screen.split("\x1b[J").at(-1);
    expect(afterLastErase).toContain("\x1b[32m1 passed");
    expect(afterLastErase).not.toContain("RUN");
  });
});
