import { describe, expect, test } from "vitest";
import { failure, file, render } from "./support.js";

const manifest = `{{- /* one
  comment */ -}}
kind: ConfigMap
data:
{{- range list "a" "b" }}
  {{ . }}: |
    {{- \`x
y\` | nindent 4 }}
{{- end }}
  {{ template "last" }}
{{- define "last" }}z: "1"{{ end }}
`;
const rendered = 'kind: ConfigMap\ndata:\n  a: |\n    x\n    y\n  b: |\n    x\n    y\n  z: "1"\n';

describe("source lines", () => {
  const savedAs = {
    LF: manifest,
    CRLF: manifest.replaceAll("\n", "\r\n"),
    BOM: `\ufeff${manifest}`,
  };

  test.each(Object.entries(savedAs))("each output line leads back to its own, in a file with %s", (_form, source) => {
    const { text, sourceLine } = render(source);
    expect(text.replaceAll("\r\n", "\n")).toBe(rendered);
    expect([1, 2, 3, 4, 5, 6, 7, 8, 9].map(sourceLine)).toEqual([3, 4, 6, 7, 7, 6, 7, 7, 11]);
  });

  test("a line past the output leads to the last one", () => {
    expect(render("a\nb").sourceLine(9)).toBe(2);
    expect(render("").sourceLine(1)).toBe(1);
  });
});

test.each([
  ["an unknown function", "a\n{{ print\n  nope }}", 3],
  ["a block without an end", "a\n{{ if 1 }}\nb\n", 2],
  ["an action without an end", "a\n{{ print\n1\n", 2],
  ["a failing call", "a\r\n{{ 1\r\n  | upper }}", 3],
  ["a failure in a named template", '{{ template "t" }}\n{{ define "t" }}\n{{ div 1 0 }}{{ end }}', 3],
  ["a range over a string", '\n\n{{ range "a" }}\n{{ end }}', 3],
  ["binary output", 'a\n{{ "\\n\\n" }}\n{{ b64dec "/w==" }}', 3],
])("%s is reported at its line", (_what, source, line) => {
  expect(failure(source).source).toEqual({ file, line });
});

test("a template's changes to .Vars reach no other template", () => {
  const vars = { inner: { a: 1 } };
  expect(render('{{ $_ := set .Vars.inner "a" 2 }}{{ .Vars.inner.a }}', vars).text).toBe("2");
  expect(vars).toEqual({ inner: { a: 1 } });
});

test("a 64-bit integer in .Vars is a float64 too", () => {
  expect(render("{{ .Vars.id }}", { id: 9007199254740993n }).text).toBe("9.007199254740992e+15");
});

test("messages are Unicode text without control characters", () => {
  expect(failure('{{ fail "é\\x1b[2J" }}').message).toBe('fail: "é\\x1b[2J"');
});

test.each(["mustFromJson", "b64dec", "urlParse", "first"])("%s keeps its input out of the message", (name) => {
  expect(failure(`{{ ${name} .Vars.secret }}`, { secret: "hunter2%" }).message).not.toContain("hunter2");
});
