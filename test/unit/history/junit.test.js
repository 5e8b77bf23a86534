import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decodeReport } from "../../../src/history/import/junit.ts";
import { readReport } from "../../../src/history/import/report.ts";
import { parseTime } from "../../../src/history/times.ts";
import { RunState } from "../../../src/record/run-state.ts";
import { chainsawJunit } from "../../../src/report/chainsaw.ts";
import { junitReport } from "../../../src/report/junit.ts";
import { sonobuoyJunit } from "../../../src/report/sonobuoy.ts";
import { reportTree } from "../../../src/report/tree.ts";
import { UserError } from "../../../src/util/errors.ts";
import { runEvents } from "../merge/records.js";

const read = (xml) => readReport(xml, "report.xml", "/repo");
const outcomes = (xml) => Object.fromEntries(read(xml).results.map(({ test, outcome }) => [test, outcome]));
const suite = (attributes, ...cases) => `<testsuite ${attributes}>${cases.join("")}</testsuite>`;
const one = (classname, name, inner = "", more = "") =>
  `<testcase classname="${classname}" name="${name}" ${more}>${inner}</testcase>`;
const failure = "<failure/>";

describe("dialects", () => {
  test("Surefire: a class is one test, and a pass on a retry is a flake", () => {
    const { results, tests } = read(
      suite(
        'name="shop"',
        one("shop.CartTest", "adds", "", 'time="1,200.5"'),
        one("shop.CartTest$Empty", "totals", "<error/><rerunError/>", 'time="0,5"'),
        one("shop.test.PayTest", "pays", "<flakyError/>"),
        one("shop.OldTest", "gone", "<skipped/>"),
      ),
    );
    expect(results).toEqual([
      { test: "shop.CartTest", outcome: "failed", durationMs: 1_201_000, parts: ["totals"] },
      { test: "shop.test.PayTest", outcome: "flaky", parts: ["pays"] },
    ]);
    expect(tests.map(({ id }) => id)).toContain("shop.OldTest");
  });

  test.each(["test", "step"])("Chainsaw, by %s: a test has the id that its record gives it", (unit) => {
    const run = new RunState();
    const cases = ["up", { name: "down", problems: [{ message: "no" }] }];
    for (const event of runEvents({ cases, problems: [{ message: "the run's own" }] })) run.apply(event);
    expect(outcomes(chainsawJunit(run, unit))).toEqual({ "tests/up": "passed", "tests/down": "failed" });
  });

  test("Chainsaw: a test need not be named after its folder, and may have scenarios", () => {
    const tests = suite('name="e2e/web"', one("", "TestScale", failure), one("", "web[2]"));
    expect(outcomes(`<testsuites name="chainsaw-report">${tests}</testsuites>`)).toEqual({
      "e2e/web/TestScale": "failed",
      "e2e/web[2]": "passed",
    });
  });

  test("Gradle: a retry is a second testcase, and a display name is no class", () => {
    const tries = (name, ...marks) => marks.map((mark) => one(name, "works()", mark)).join("");
    const retried = suite('name="all"', tries("a.OnceTest", failure, ""), tries("a.TwiceTest", failure, failure));
    expect(outcomes(retried)).toEqual({ "a.OnceTest": "flaky", "a.TwiceTest": "failed" });
    expect(outcomes(suite('name="a.CartTest"', one("A shopping cart", "adds")))).toEqual({ "a.CartTest": "passed" });
  });

  test("pytest: a module is one test, even when it cannot be collected", () => {
    const xml = suite(
      'name="pytest"',
      one("tests.test_cart.TestTotal", "test_sum[1.5]", failure),
      one("tests.test_cart", "test_empty"),
      one("", "tests.api.test_broken", "<error/>"),
      one("tests.test_known", "test_bug", '<skipped type="pytest.xfail"/>'),
      one("tests.test_child.TestChild", "test_inherited", "", 'file="tests/base.py"'),
    );
    expect(outcomes(xml)).toEqual({
      "tests/test_cart.py": "failed",
      "tests/api/test_broken.py": "failed",
      "tests/test_child.py": "passed",
    });
  });

  test("Go: a function is one test, whose time holds that of its subtests", () => {
    const go = '<properties><property name="go.version" value="go1.22"/></properties>';
    const xml = suite(
      'name="shop"',
      go,
      one("shop", "TestSum/big", failure, 'time="1"'),
      one("shop", "TestSum", failure, 'time="2"'),
      one("", "TestMain", failure),
    );
    expect(read(xml)).toMatchObject({
      results: [{ test: "shop.TestSum", outcome: "failed", durationMs: 2000 }],
      otherFailures: ["shop.TestMain"],
    });
    expect(outcomes(suite('name="example.com/shop/cart"', one("cart", "TestAdd")))).toEqual({
      "example.com/shop/cart.TestAdd": "passed",
    });
  });

  test("Vitest and Jest: a file is one test, and a repeated title is no retry", () => {
    const vitest = suite('name="src/a b.test.ts"', one("src/a b.test.ts", "x", failure), one("src/a b.test.ts", "x"));
    expect(outcomes(vitest)).toEqual({ "src/a b.test.ts": "failed" });
    const jest = (more) => suite('name="Cart"', one("Cart adds", "Cart adds", failure, more));
    expect(outcomes(jest('file="/repo/src/cart.test.js"'))).toEqual({ "src/cart.test.js": "failed" });
    expect(outcomes(jest(""))).toEqual({ Cart: "failed" });
  });

  test("node:test: suites nest, and cases may have none", () => {
    const nested = suite('name="cart"', suite('name="totals"', one("test", "sums", failure)));
    const todo = one("test", "later", '<skipped type="todo"/><failure/>');
    expect(outcomes(`<testsuites>${nested}${one("test", "alone")}${todo}</testsuites>`)).toEqual({
      cart: "failed",
      alone: "passed",
    });
  });

  test("kuttl: a case has one id at either granularity, and an interruption is no verdict", () => {
    const step = (name, title, inner) =>
      one(name, title, inner, 'assertions="0" timestamp="2024-05-01T10:00:00Z" time="1"');
    const cutShort = '<failure message="interrupted in step 1"/>';
    const bySteps = suite(
      'name="./tests/e2e/"',
      suite('name="Scale" time="7"', step("Scale", "setup"), step("Scale", "step 0-up", failure)),
      suite('name="slow"', step("slow", "setup"), step("slow", "step 1", cutShort)),
    );
    const byCases = suite('name="tests/e2e"', step("e2e", "Scale", failure), step("e2e", "slow", cutShort));
    for (const xml of [bySteps, byCases]) expect(outcomes(xml)).toEqual({ "tests/e2e/Scale": "failed" });
    expect(read(bySteps).results[0].durationMs).toBe(7000);
    const repeated = suite('name="e2e"', step("e2e", "a #1", failure), step("e2e", "a #2"));
    expect(read(repeated).results).toMatchObject([{ test: "e2e/a", outcome: "flaky", durationMs: 1000 }]);
  });

  test("seatrial: monitors are no tests, though a folder of cases may have their name", () => {
    const run = new RunState();
    const result = { at: 5, type: "monitor-result", enforced: true, monitor: "restarts", name: "none", findings: [] };
    const events = runEvents({
      cases: ["scale"],
      more: [{ ...result, status: "failed" }],
      problems: [{ message: "no" }],
    });
    events.find(({ cases }) => cases).cases[0].group = "monitors";
    for (const event of events) run.apply(event);
    for (const xml of [...["step", "test"].map((unit) => junitReport(reportTree(run, unit))), sonobuoyJunit(run)]) {
      expect(xml).toContain("restarts: none");
      expect(read(xml).tests.map(({ id }) => id)).toEqual(["monitors/scale"]);
    }
  });

  test("any other: the file if there is one, else each case", () => {
    expect(
      outcomes(suite('name="rspec"', one("spec.cart_spec", "adds", failure, 'file="./spec/cart_spec.rb"'))),
    ).toEqual({ "spec/cart_spec.rb": "failed" });
    expect(outcomes(suite('name="x"', one("smoke", "boots"), one("smoke", "stops", failure)))).toEqual({
      "smoke.boots": "passed",
      "smoke.stops": "failed",
    });
  });
});

describe("retries", () => {
  const tries = (name, ...marks) => marks.map((mark) => one(`t.test_${name}`, "test_it", mark));

  test("pytest: a try that the suite does not count has failed", () => {
    const cases = [...tries("a", "", ""), ...tries("b", "", failure), ...tries("c", "", "<skipped/>")];
    expect(outcomes(suite('name="pytest" tests="3"', ...cases))).toEqual({
      "t/test_a.py": "flaky",
      "t/test_b.py": "failed",
    });
    expect(outcomes(suite('name="pytest" tests="2"', ...tries("a", "", "")))).toEqual({ "t/test_a.py": "passed" });
  });

  test("Surefire: parameters that share a name are no retries", () => {
    const schema = 'name="a.BTest" xsi:noNamespaceSchemaLocation="surefire-test-report.xsd"';
    expect(outcomes(suite(schema, one("Cart", "x", failure), one("Cart", "x")))).toEqual({ "a.BTest": "failed" });
  });
});

describe("Ginkgo", () => {
  const report = (property, ...cases) =>
    suite(
      'name="Shop" package="/repo/e2e"',
      `<properties><property name="SuiteSucceeded"/><property name="${property}" value="true"/></properties>`,
      ...cases.map(([name, status]) => one("Shop", name, "", `status="${status}"`)),
    );

  test("a repeated text is no retry, and only a spec that ended has a verdict", () => {
    const cases = [
      ["[It] twice", "timedout"],
      ["[It] twice", "passed"],
      ["[It] cut", "interrupted"],
      ["[It] later", "pending"],
      ["[SynchronizedBeforeSuite]", "passed"],
      ["[sig] untyped", "passed"],
      ["", "passed"],
    ];
    expect(outcomes(report("other", ...cases))).toEqual({
      "e2e › Shop › twice": "failed",
      "e2e › Shop › [sig] untyped": "passed",
    });
    expect(read(report("DryRun", ...cases))).toMatchObject({ results: [], tests: { length: 4 } });
  });

  test.each([
    ['[{"name": "x"}]', /not a Ginkgo report/],
    ['[{"SuitePath": "/e2e"', /not JSON/],
    ['[{"SuitePath": 1}]', /SuitePath.*expected string/],
  ])("the JSON %s is refused", (json, message) => expect(() => read(json)).toThrow(message));
});

describe("encodings", () => {
  const xml = (encoding, name) => `<?xml version="1.0" encoding='${encoding}'?>\n${suite('name="s"', one("s", name))}`;
  const idIn = (bytes) => read(decodeReport(bytes, "report.xml")).tests[0].id;

  test.each([
    ["s.café", Buffer.from(xml("ISO-8859-1", "café"), "latin1")],
    ["s.€", Buffer.from(xml("windows-1252", "\x80"), "latin1")],
    ["s.あ", Buffer.from(xml("Shift_JIS", "\x82\xa0"), "latin1")],
    ["s.é", Buffer.from(`\uFEFF${xml("UTF-8", "é")}`)],
    ["s.é", Buffer.from(`\uFEFF${xml("UTF-8", "é")}`, "utf16le")],
    ["s.é", Buffer.from(xml("UTF-16", "é"), "utf16le").swap16()],
  ])("report %# names %s", (id, bytes) => expect(idIn(bytes)).toBe(id));

  test("a name that is not in the declared encoding is refused", () => {
    expect(() => idIn(Buffer.from(xml("UTF-8", "café"), "latin1"))).toThrow(
      expect.objectContaining({ message: expect.stringMatching(/encoding/), source: { file: "report.xml", line: 2 } }),
    );
  });
});

describe("bad reports", () => {
  test.each([
    ["<testsuite>\n<testcase name='a'>\n</testsuite>", /not well-formed/, 3],
    ["<testsuite>\n<testcase name='a'/>", /not well-formed/, 2],
    ["", /not well-formed/, 1],
    ["<project/>", /not a JUnit report/, 1],
    ["<testsuite>\n<testcase/></testsuite>", /has no name/, 2],
    ['<!DOCTYPE t [<!ENTITY x "y">]>\n<testsuite><testcase name="&x;"/></testsuite>', /never expanded/, 1],
    ['<testsuite><testcase name="&x;"/></testsuite>', /undefined entity/, 1],
    ["<testsuite>".repeat(200), /limit of 100/, 1],
  ])("report %# is refused", (xml, message, line) => {
    expect(() => read(xml)).toThrow(
      expect.objectContaining({ message: expect.stringMatching(message), source: { file: "report.xml", line } }),
    );
  });

  test("colour codes and a blank first line are forgiven", () => {
    const xml = `\n<?xml version="1.0"?>\r\n${suite('name="s"', one("a.BTest", "x &amp; y", "<failure>\x1b[31m &#27;[0m</failure>"))}`;
    expect(read(xml).results).toMatchObject([{ test: "a.BTest", parts: ["x & y"] }]);
  });

  test("a report cut anywhere is refused, never half read", () => {
    const xml = suite('name="s"', one("a.BTest", "x"), one("a.CTest", "y", failure));
    const isRefused = (length) => void expect(() => read(xml.slice(0, length))).toThrow(UserError);
    fc.assert(fc.property(fc.nat(xml.length - 1), isRefused), { seed: 1 });
  });
});

test.each([
  ["2024-05-01T10:00:00Z", "2024-05-01T10:00:00Z"],
  ["2024-05-01 10:00", "2024-05-01T10:00:00Z"],
  ["2024-05-01t12:00:00.250123456+02:00", "2024-05-01T10:00:00.250Z"],
  ["2024-05-01 05:00:00 -0500", "2024-05-01T10:00:00Z"],
  ["2024/05/01", "2024-05-01T00:00:00Z"],
  ["01/05/2024", undefined],
  ["2024-02-30", undefined],
  ["yesterday", undefined],
])("the time %s is %s", (text, meant) => {
  expect(parseTime(text)).toBe(meant && Date.parse(meant));
});
