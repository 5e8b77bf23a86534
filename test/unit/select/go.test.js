import fc from "fast-check";
import { describe, expect } from "vitest";
import { emptyHistory } from "../../../src/history/model.ts";
import { tagsFor } from "../../../src/select/checkout/build-tags.ts";
import { Checkout } from "../../../src/select/checkout/checkout.ts";
import { readGinkgo } from "../../../src/select/checkout/ginkgo-source.ts";
import { projectOf } from "../../../src/select/project.ts";
import { select } from "../../../src/select/select.ts";
import { test } from "../../support/cli.js";
import { awkwardText, forAll } from "../../support/property.js";

const read = (body, alias = ".") => readGinkgo(`package p\nimport ${alias} "github.com/onsi/ginkgo/v2"\n${body}`);
const within = (body) => read(`var _ = Describe("a", func() {\n${body}\n})`);

describe("the specs in a source file", () => {
  test("are read through comments, set-up and variables", () => {
    const { specs, mayHaveMore, ordered } = within(`
      ctx := context.Background() // It("no", func() {})
      var (
        name = fmt.Sprint("It(", '}')
      )
      check := func() { Expect(ctx).To(BeNil()) }
      BeforeEach(func() { for range 2 { cmd.Context() } })
      Context("", func() {})
      When("b", Ordered, func() { Specify("c", func(ctx SpecContext) { By("x") }, NodeTimeout(limit)) })
      XContext("d", func() { It("e", func() {}) })
      It("f", Pending)`);
    expect(specs.map(({ text, isPending, ordered }) => [text, isPending, ordered])).toEqual([
      ["a when b c", undefined, 0],
      ["a d e", true, undefined],
      ["a f", true, undefined],
    ]);
    expect([mayHaveMore, ordered]).toEqual([false, ["a when b"]]);
    expect(read('var _ = g.It("a", func() {})', "g").specs).toMatchObject([{ text: "a", line: 3 }]);
  });

  test.each([
    'It("b" + c, func() {})',
    'It(fmt.Sprint("b"), func() {})',
    'Context(name, func() { It("b", func() {}) })',
    'Context("b", body)',
    'shared := func() { It("b", func() {}) }',
    "shared.Specs(input)",
    "for _, one := range all { add(one) }",
    'DescribeTable("b", func(int) {}, entries)',
    'DescribeTable("b", func(int) {}, Entry(nil, 1))',
    'DescribeTableSubtree("b", func(int) { It("c", func() {}) }, Entry("d", 1))',
  ])("are not guessed from %s", (body) => {
    expect(within(body)).toMatchObject({ specs: [], mayHaveMore: true });
  });

  test("keep any text, and no text makes the reader throw", () => {
    forAll(awkwardText, (text) => {
      expect(read(`var _ = It(${JSON.stringify(text)}, func() {})`).specs).toMatchObject([{ text }]);
    });
    const piece = fc.constantFrom("It(", "Describe(", '"a",', "func() {", "}", ")", "`", "/*", '"', "Ordered,", "\n");
    forAll(fc.string({ unit: piece }), (body) => void read(body));
  });
});

describe("a suite's unit", () => {
  const ginkgo = (body) => `package p\nimport . "github.com/onsi/ginkgo/v2"\n${body}`;
  const files = {
    "go.mod": "module op\n",
    "e2e/suite_test.go": ginkgo('func TestE2E(t *testing.T) { RunSpecs(t, "e2e") }'),
    "e2e/a_test.go": ginkgo('var _ = It("a", func() {})\nvar _ = PIt("later")'),
  };
  const computed = { "e2e/b_test.go": ginkgo("var _ = It(name, func() {})") };
  const a = { id: "e2e › e2e › a", path: "e2e/a_test.go" };

  test.for([
    ["is its specs, less the pending and the deleted", {}, [{ ...a, id: "e2e › e2e › old" }], [a.id]],
    ["is its function where the reports name that", {}, [{ id: "op/e2e.TestE2E" }], ["op/e2e.TestE2E"]],
    ["is its function where the source does not show all specs", computed, [], ["op/e2e.TestE2E"]],
    ["is its function too, for a new file of unknown specs", computed, [a], [a.id, "op/e2e.TestE2E"]],
  ])("%s", ([, more, tests, expected], { project }) => {
    const checkout = Checkout.walked(project.write({ ...files, ...more }).directory);
    const change = [{ path: Object.keys(more)[0] ?? a.path }];
    const found = projectOf({ ...emptyHistory(), tests }, { checkout, commits: [] }, change, true);
    expect(found.candidates.map((one) => found.tests[one].id)).toEqual(expected);
    const { chosen, reasonsFor } = select(found, change, { budget: { type: "count", tests: 1 } });
    expect(chosen.map((one) => found.tests[one].id)).toEqual(expected.slice(-1));
    expect(reasonsFor(chosen[0])[0]).toMatch(/^edited/);
  });
});

test.for([
  ["a_test.go", "e2e", ["e2e"]],
  ["a_test.go", "linux && (e2e || smoke) && !race", ["e2e"]],
  ["a_test.go", "a && b", ["a", "b"]],
  ["a_test.go", "!windows && go1.21", []],
  ["a_test.go", "ignore", undefined],
  ["a_windows_test.go", "e2e", undefined],
])("%s with the constraint %s needs the tags %j", ([path, constraint, tags], { project }) => {
  project.write({ [path]: `// A licence.\r\n\r\n//go:build ${constraint}\r\n\r\npackage p\r\n` });
  expect(tagsFor(path, Checkout.walked(project.directory))).toEqual(tags);
});
