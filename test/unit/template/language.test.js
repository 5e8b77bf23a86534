// Each output is what Go 1.26 with Sprig 3.3.0 gives, and each failing template fails there too.
import { describe } from "vitest";
import { fails, renders } from "./support.js";

describe("text, trimming and comments", () => {
  renders([
    ['a {{- " b " -}} c', "a b c"],
    ["a {{-3}} {{3 -}} b", "a -3 3b"],
    ["a\n  {{- /* one\ntwo */ -}}\n  b{{/* }} */}}c", "abc"],
    ['{ {{"{{"}} }} é', "{ {{ }} é"],
    ["{{ print\n  1\n  2 }}", "1 2"],
  ]);
  fails([
    ["{{ .Namespace", "this {{ has no closing }}"],
    ["{{ /* spaced */ }}", 'unexpected "/" in the {{ that opens on line 1'],
    ["{{/* open }}", "this comment has no closing */"],
    ["{{/* a */ }}", 'a comment must end in "*/}}" or "*/ -}}"'],
    ["{{ }}", "a value is missing here"],
  ]);
});

describe("literals", () => {
  renders([
    [
      "{{ 0x1F }} {{ 0o17 }} {{ 017 }} {{ 0b11 }} {{ 1_000 }} {{ -0 }} {{ +7 }} {{ -0x1E | typeOf }}",
      "31 15 15 3 1000 0 7 float64",
    ],
    ["{{ 1.0 }} {{ .5 }} {{ 1e3 }} {{ 1e6 }} {{ 0x1p-2 }} {{ 1e-5 }} {{ -0.0 }}", "1 0.5 1000 1e+06 0.25 1e-05 -0"],
    [
      "{{ 'a' }} {{ '\\n' }} {{ 'é' }} {{ '\\xff' }} {{ 2i }} {{ 1.5-2i }} {{ true }}",
      "97 10 233 255 (0+2i) (1.5-2i) true",
    ],
    ['{{ "\\t\\x41\\101\\u00e9\\U0001F600\\"\\\\" }} {{ `a\\n` }}', '\tAAé😀"\\ a\\n'],
    ["{{ 9223372036854775807 }} {{ -9223372036854775808 }}", "9223372036854775807 -9223372036854775808"],
  ]);
  fails([
    ["{{ 9223372036854775808 }}", "this number is too large for an int"],
    ["{{ 08 }}", '"08" is not a valid number'],
    ["{{ 1__0 }}", '"1__0" is not a valid number'],
    ['{{ "\\d" }}', "\\d is not a valid escape; double the backslash, or quote with backticks"],
    ['{{ "\\ud800" }}', "\\ud800 is not a valid escape; double the backslash, or quote with backticks"],
    ['{{ "open }}', 'this " is never closed'],
    ["{{ 'ab' }}", "single quotes hold one character; a string takes double quotes"],
    ["{{ nil }}", "nil can only be an argument"],
  ]);
});

describe("data and fields", () => {
  renders([
    ['{{ .Namespace }} {{ $.Vars.m.d.x }} {{ (.Vars.m).a }} {{ index .Vars "a-b" }}', "ns-1 1 x 1"],
    [
      "{{ .Vars.n }} {{ .Vars.big }} {{ .Vars.big | int }} {{ .Vars.l }} {{ .Vars.m }}",
      "3 1.2345678e+07 12345678 [1 a <nil> [2] map[k:v]] map[a:x b:2 d:map[x:1] n:<nil>]",
    ],
    [
      "{{ .Vars.missing }} {{ .Vars.nul }} {{ .Vars.missing.deeper }} {{ (.Vars.nul).deeper }}",
      "<no value> <no value> <no value> <no value>",
    ],
    ['{{ .Vars.constructor }} {{ (dict "__proto__" 1).__proto__ }}', "<no value> 1"],
  ]);
  fails([
    ["{{ .Vars.nul.deeper }}", "cannot read .deeper of nil"],
    ["{{ .namespace }}", 'cannot read .namespace of a value of type template.Env; did you mean "Namespace"?'],
    ["{{ .Vars.s.length }}", "cannot read .length of a value of type string"],
    ["{{ .Vars.a-b }}", 'unexpected "-" after .a; read such a key with index, as in: index .Vars "my-key"'],
    ["{{ .Vars.s 1 }}", ".s is not a function, so it takes no arguments"],
  ]);
});

describe("variables and pipelines", () => {
  renders([
    ["{{ $x := 1 }}{{ if true }}{{ $x := 2 }}{{ $x }}{{ end }}{{ $x }}", "21"],
    ["{{ $x := 1 }}{{ range 3 }}{{ $x = add $x . }}{{ end }}{{ $x }}", "4"],
    ['{{ "a" | printf "%s%s" "b" | upper }} {{ (list 1 (add 1 1)) | last }}', "BA 2"],
  ]);
  fails([
    ["{{ if true }}{{ $x := 1 }}{{ end }}{{ $x }}", "the variable $x is not declared here"],
    ["{{ $x = 1 }}", "the variable $x is not declared here"],
    ["{{ $a, $b := 1 }}", "too many variables are declared here"],
    ["{{ 1 | 2 }}", "a function must follow |, not a value"],
    ["{{ (print 1 }}", "a ( has no closing )"],
    ["{{ print 1) }}", 'unexpected ")"'],
    ['{{ print"a" }}', 'unexpected "\\"" after print'],
  ]);
});

describe("branches", () => {
  renders([
    [
      '{{ range list 0 0.0 "" nil false (list) (dict) "0" 1 (list 0) }}{{ if . }}y{{ else }}n{{ end }}{{ end }}',
      "nnnnnnnyyy",
    ],
    ["{{ if 0 }}a{{ else if $x := 2 }}{{ $x }}{{ else }}c{{ end }}", "2"],
    [
      "{{ with .Vars.e }}a{{ else with .Vars.m }}{{ .a }}{{ end }}{{ with 0 }}a{{ else }}{{ .Namespace }}{{ end }}",
      "xns-1",
    ],
    [
      '{{ and 0 (fail "x") }} {{ or "a" (fail "x") }} {{ and 1 2 }} {{ or 0 "" | quote }} {{ 3 | and 1 }} {{ not 0 }}',
      '0 a 2 "" 3 true',
    ],
  ]);
  fails([
    ['{{ and 1 (fail "reached") }}', 'fail: "reached"'],
    ["{{ if 1 }}a", "this {{if}} has no {{end}}"],
    ["{{ end }}", "this {{end}} belongs to no block"],
    ["{{ if 1 }}{{ else }}{{ else }}{{ end }}", "expected the {{end}} of the {{if}} on line 1, not {{else}}"],
    ["{{ if 1 }}{{ else with 1 }}{{ end }}", "expected {{else}} or {{else if ...}}"],
  ]);
});

describe("loops", () => {
  renders([
    ['{{ range $i, $x := list "a" "b" }}{{ $i }}{{ $x }}{{ . }}{{ end }}', "0aa1bb"],
    [
      '{{ range $k, $v := dict "b" 1 "a" 2 "10" 3 "9" 4 "😀" 5 "～" 6 }}{{ $k }}={{ $v }} {{ end }}',
      "10=3 9=4 a=2 b=1 ～=6 😀=5 ",
    ],
    [
      "{{ range $i := 3 }}{{ $i }}{{ end }} {{ range add 1 0 }}{{ typeOf . }}{{ end }} {{ range -1 }}a{{ else }}none{{ end }}",
      "012 int64 none",
    ],
    ["{{ range .Vars.missing }}a{{ else }}none{{ end }}", "none"],
    ["{{ range 9 }}{{ if eq . 1 }}{{ continue }}{{ else if eq . 3 }}{{ break }}{{ end }}{{ . }}{{ end }}", "02"],
    [
      "{{ range 2 }}{{ range 0 }}{{ else }}{{ break }}{{ end }}a{{ range 0 }}{{ else }}{{ continue }}{{ end }}b{{ end }}",
      "aa",
    ],
    ['{{ $i := 0 }}{{ $x := 0 }}{{ range $i, $x = list "a" "b" }}{{ end }}{{ $i }}{{ $x }}', "1b"],
  ]);
  fails([
    ["{{ range .Vars.n }}{{ end }}", "cannot range over a float64; for a count, convert it with int"],
    ["{{ range $i, $x := 3 }}{{ end }}", "a range over an integer sets one variable, not two"],
    ["{{ break }}", "{{break}} must be inside a {{range}}"],
  ]);
});

describe("named templates", () => {
  renders([
    ['{{ template "t" 1 }}{{ template "t" }}{{ define "t" }}<{{ . }}{{ $ }}>{{ end }}', "<11><<no value><no value>>"],
    ['{{ block "b" .Vars }}{{ .s }}{{ end }}', "hello"],
    ['{{ block "b" . }} {{ end }}{{ define "b" }}later{{ end }}', "later"],
    [
      '{{ define "down" }}{{ . }}{{ if . }}{{ template "down" sub . 1 }}{{ end }}{{ end }}{{ template "down" 3 }}',
      "3210",
    ],
  ]);
  fails([
    [
      '{{ define "labels" }}{{ end }}{{ template "lables" }}',
      'the template "lables" is not defined; did you mean "labels"?',
    ],
    ['{{ define "t" }}a{{ end }}{{ define "t" }}b{{ end }}', 'the template "t" is defined twice'],
    ['{{ $x := 1 }}{{ define "t" }}{{ $x }}{{ end }}', "the variable $x is not declared here"],
    ['{{ if 1 }}{{ define "t" }}{{ end }}{{ end }}', "{{define}} cannot be inside another block"],
  ]);
});

describe("arguments", () => {
  renders([
    [
      '{{ repeat 2.0 "a" }} {{ repeat (int .Vars.n) "b" }} {{ hasKey .Vars.missing "a" }} {{ round 1.25 1 1 }}',
      "aa bbb false 1.2",
    ],
  ]);
  fails([
    ['{{ repeat .Vars.n "a" }}', "argument 1 of repeat must be of type int, not float64; convert it with int"],
    ['{{ repeat (add 1 1) "a" }}', "argument 1 of repeat must be of type int, not int64; convert it with int"],
    ['{{ repeat 1.5 "a" }}', "argument 1 of repeat must be of type int, not float64; convert it with int"],
    ["{{ upper 1 }}", "argument 1 of upper must be of type string, not int; convert it with toString"],
    ["{{ .Vars.missing | upper }}", "argument 1 of upper must be of type string, but has no value"],
    ['{{ hasKey .Vars.nul "a" }}', "argument 1 of hasKey must be of type map[string]interface {}, but has no value"],
    [
      '{{ hasKey (split "," "a") "_0" }}',
      "argument 1 of hasKey must be of type map[string]interface {}, not map[string]string",
    ],
    ["{{ upper }}", "upper takes 1 argument, not 0"],
    ['{{ upper "a" "b" }}', "upper takes 1 argument, not 2"],
    ['{{ if false }}{{ uper "a" }}{{ end }}', 'there is no function "uper"; did you mean "upper"?'],
    ["{{ toYaml . }}", 'there is no function "toYaml"; it belongs to Helm, and kuttl has only Sprig\'s'],
  ]);
});
