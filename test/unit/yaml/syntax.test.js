import { describe, expect, test } from "vitest";
import { refusal, valuesOf } from "./support.js";

describe("documents", () => {
  test("empty and null documents are skipped", () => {
    const text = "# head\n---\n--- # note\na: 1\n...\n---\nnull\n---\n\n---\nb: 2\n---";
    expect(valuesOf(text)).toEqual([{ a: 1 }, { b: 2 }]);
    expect(valuesOf("")).toEqual([]);
  });

  test.each([
    ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
    ["CR", (text) => text.replaceAll("\n", "\r")],
    ["a byte order mark", (text) => `\uFEFF${text}`],
    ["the marks of joined files", (text) => text.replace("\n---\n", "\n\uFEFF---\n\uFEFF")],
    ["no final line break", (text) => text.trimEnd()],
  ])("%s changes nothing", (_name, save) => {
    expect(valuesOf(save("---\na: 1\n---\nb: |\n  x\n  y\n"))).toEqual([{ a: 1 }, { b: "x\ny\n" }]);
  });

  test.each(["a: 1\n...\nb: [2", "  a: 1\n\nb: 2", '{"a": 1}\n\n{"b": 2}'])("the rest of %j is refused", (text) => {
    expect(valuesOf(text, { lenient: true })).toEqual([{ a: 1 }]);
    expect(refusal(() => valuesOf(text))).toMatchObject({ line: 3 });
  });
});

describe("forms that only go-yaml reads this way", () => {
  test.each([
    ["a: [\n  1,\n]\nb: 2", { a: [1], b: 2 }],
    [
      "a:\n  - b: {\nc: 1,\n# note\n\n  d: [x\ny]\n}\n    e: |\n      kept\n",
      { a: [{ b: { c: 1, d: ["x y"] }, e: "kept\n" }] },
    ],
    ['a:\n  b: "one\ntwo\n\n# three"\n  c: 1', { a: { b: "one two\n# three", c: 1 } }],
    ["a: 'one\ntwo'\n# end", { a: "one two" }],
    ['a: "x"#note\nb: [1]#note\nc: |#note\n  x', { a: "x", b: [1], c: "x\n" }],
    ['a: [\n"x"#note\n,2\n]\nb: 3', { a: ["x", 2], b: 3 }],
    ["a: \"it\\'s \\\\'\"", { a: "it's \\'" }],
    ["a: [apply, -f, -]\nb: {c: -}", { a: ["apply", "-f", "-"], b: { c: "-" } }],
    ['a:\t[1,\t"x\ty"]', { a: [1, "x\ty"] }],
    ["a: [it's:, port]\nb: {c:}", { a: ["it's:", "port"], b: { "c:": null } }],
    ['a: "x\\\n\n\n  y"', { a: "x\n\ny" }],
    ['a: "x\\\\\n\n  y"', { a: "x\\\ny" }],
  ])("%j", (text, value) => {
    expect(valuesOf(text)).toEqual([value]);
  });

  test("the same characters in a script are left alone", () => {
    const script = 'x="a"#b\ny=[\n]\necho "\\\'" [a:, -] \\\n\n';
    const text = `a: [\n]\nb: |+\n${script.replace(/^(?=.)/gm, "  ")}c: "d"#e`;
    expect(valuesOf(text)).toEqual([{ a: [], b: script, c: "d" }]);
  });
});

describe("mistakes", () => {
  test.each([
    ["a:\n\tb: 1", 2, /tab/],
    ["a:\n  b: 1\n\tc: 2", 3, /tab/],
    ["a:\n    b: 1\n  c: 2", 3, /indentation/],
    ["a: 1\n  b: 2", 2, /indentation/],
    ["a: 1\nb: echo c: d", 2, /quote a value/],
    ["a: 1\nb:2", 2, /space after it/],
    ['a: 1\nb: "open\nc: 2\nd: 3', 2, /never closed/],
    ['a: 1\nb: "open\nc: 2\nd: "x"', 4, /still open after line 2/],
    ["a: [1, 2\nb: 3", 2, /closing bracket.*line 1/],
    ['a: "x" y', 1, /quote all of it/],
    ['a: "\\d+"', 1, /backslash/],
    ["a: \u001b[0m", 1, /U\+001B/],
    ["a: {{ .Name }}", 1, /template/],
    ["a: 1\n@b: 2\nc: 3", 2, /unexpected "@"/],
    ["a:\u00A01\nb: 2", 2, /no-break space/],
    ["a:\n\u00A0 b: 1\n  c: 2", 3, /Unicode space/],
    ["```yaml\na: 1\n```", 1, /code fence/],
    ["a: 1\n- b", 2, /does not fit/],
    ["a: 1\n--- b: 2", 2, /only a comment/],
    ["a: 1\n-----\nb: 2", 2, /only a comment/],
    ["a: &x 1\n---\nb: *x", 3, /no anchor/],
    ["a: &x\n  b: *x", 2, /inside the value/],
    ["a: 1\n<<: text", 2, /merges a map/],
    ["a: 1\n~: 2", 2, /null/],
    ["[a]: 1", 1, /map or a list/],
    ["a: .nan", 1, /JSON has no/],
    ["a: !!int x", 1, /valid !!int/],
    ["a: !!binary a", 1, /valid !!binary/],
  ])("%j is refused at line %i", (text, line, message) => {
    expect(refusal(() => valuesOf(text))).toEqual({
      file: "case.yaml",
      line,
      message: expect.stringMatching(message),
    });
  });

  test("a message does not quote the value", () => {
    expect(refusal(() => valuesOf('password: "hunter2" hunter2')).message).not.toContain("hunter2");
  });
});

test.each([
  ["status:\n  phase:\u00A0Failed", 2],
  ["status:\n\u00A0\u00A0phase: Failed", 2],
  ["a: 1\nargs:\n  -\u00A0fast", 3],
])("a no-break space that changes the shape of %j is refused", (text, line) => {
  expect(refusal(() => valuesOf(text))).toMatchObject({ line, message: expect.stringContaining("no-break space") });
});

test("a no-break space inside text is text", () => {
  expect(valuesOf('a: 10\u00A0km\nb: "c:\u00A0d"\ne: il dit\u00A0:\u00A0oui')[0].a).toBe("10\u00A0km");
});
