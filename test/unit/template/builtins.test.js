// Each output is what Go 1.26 with Sprig 3.3.0 gives, and each failing template fails there too.
import { describe } from "vitest";
import { fails, renders } from "./support.js";

describe("comparisons", () => {
  renders([
    [
      '{{ eq 1 (int64 1) }} {{ eq .Vars.n 3.0 }} {{ eq "c" "a" "c" }} {{ eq .Vars.missing "a" }} {{ eq .Vars.nul nil }} {{ ne 1 2 }}',
      "true true true false true true",
    ],
    [
      '{{ lt 1 2 }} {{ lt 2 2 }} {{ le 2 2 }} {{ gt "b" "a" }} {{ ge 1.5 2.5 }} {{ lt "～" "😀" }} {{ gt (float64 "NaN") 1.0 }}',
      "true false true true false true true",
    ],
  ]);
  fails([
    [
      "{{ eq .Vars.n 3 }}",
      "eq: cannot compare float64 with int; numbers in .Vars are float64, so write 1.0 for 1, or convert with int",
    ],
    ['{{ eq 1 "1" }}', "eq: cannot compare int with string"],
    ["{{ eq (list) (list) }}", "eq: lists and dicts are compared with deepEqual"],
    ["{{ lt true false }}", "lt: cannot compare bool with bool"],
    ["{{ lt .Vars.missing 1 }}", "lt: cannot compare <nil> with int"],
  ]);
});

describe("indexing and escaping", () => {
  renders([
    [
      '{{ len "é" }} {{ len .Vars.l }} {{ index .Vars.l 4 "k" }} {{ index "a" 0 }} {{ index .Vars "x" }} [{{ index (split "," "") "x" }}]',
      "2 5 v 97 <no value> []",
    ],
    [
      '{{ html "<a href=\'x\'>&\\"" }} {{ js "a\'<=\\n\\u2028é" }} {{ urlquery "a b/é~" 1 }} {{ html nil }}',
      "&lt;a href=&#39;x&#39;&gt;&amp;&#34; a\\'\\u003C\\u003D\\u000A\\u2028é a+b%2F%C3%A9~1 &lt;no value&gt;",
    ],
  ]);
  fails([
    ["{{ index .Vars.l 5 }}", "index: position 5 is out of range for length 5"],
    ["{{ index .Vars.l .Vars.n }}", "index: a position must be an integer, not float64"],
    ["{{ len 1 }}", "len: int has no length"],
    ["{{ call .Vars.s }}", "call: string is not a function"],
  ]);
});

describe("printing", () => {
  renders([
    ['{{ print 1 2 "a" 3 nil }} {{ println 1 "a" }}', "1 2a3 <nil> 1 a\n"],
    [
      '{{ printf "%d|%5d|%-5d|%05d|%+d|%.3d|%x|%#X|%#o|%b|%c|%q|%#U" 1 2 3 -4 5 6 255 255 8 5 233 233 233 }}',
      "1|    2|3    |-0004|+5|006|ff|0XFF|010|101|é|'é'|U+00E9 'é'",
    ],
    [
      '{{ printf "%s|%5s|%-5s|%.1s|%q|%+q|%#q|%x|% X" "a" "é" "b" "éa" "é\\n" "é" "a" "hi" "hi" }}',
      'a|    é|b    |é|"é\\n"|"\\u00e9"|`a`|6869|68 69',
    ],
    [
      '{{ printf "%f|%.0f|%.0f|%.2f|%8.3f|%08.2f|%e|%G|%.3g|%.0f" 1.5 0.5 2.5 1.005 3.14159 -1.5 1234.5 1e-7 1234.5 1e23 }}',
      "1.500000|0|2|1.00|   3.142|-0001.50|1.234500e+03|1E-07|1.23e+03|99999999999999991611392",
    ],
    [
      '{{ printf "%v|%#v|%T|%t|%q|%%" .Vars.l .Vars.m .Vars.n true (list "a" "b") }}',
      '[1 a <nil> [2] map[k:v]]|map[string]interface {}{"a":"x", "b":2, "d":map[string]interface {}{"x":1}, "n":interface {}(nil)}|float64|true|["a" "b"]|%',
    ],
    ['{{ printf "%[2]d %[1]d|%*d|%.*f" 1 2 3 1 2.25 }} {{ printf "%*d|%.*f" -3 1 1 2.25 }}', "2 1| 3|2.2 1  |2.2"],
    [
      '{{ printf "%d" .Vars.n }} {{ printf "%s" 1 }} {{ printf "%s" nil }} {{ printf "%d" }} {{ printf "" 1 "a" }} {{ printf "%[3]d%" 1 }}',
      "%!d(float64=3) %!s(int=1) %!s(<nil>) %!d(MISSING) %!(EXTRA int=1, string=a) %!d(BADINDEX)%!(NOVERB)",
    ],
  ]);
  fails([["{{ printf 1 }}", "argument 1 of printf must be of type string, not int; convert it with toString"]]);
});
