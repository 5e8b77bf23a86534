import { describe, expect, test } from "vitest";
import { fails, failure, renders } from "./support.js";

describe("what Go renders and we cannot match", () => {
  fails([
    ['{{ genCA "a" 1 }}', "does not support the Sprig function genCA"],
    ['{{ "a" | bcrypt }}', "does not support the Sprig function bcrypt"],
    ['{{ genPrivateKey "dsa" }}', 'genPrivateKey: seatrial does not support the key type "dsa"'],
    ["{{ int 1e21 }}", "int: seatrial does not support 1e+21 as an integer"],
    ['{{ abbrevboth -9223372036854775808 5 "abcdefghijkl" }}', "abbrevboth: seatrial does not support an offset"],
    ["{{ round 1.5 23 }}", "round: seatrial does not support more than 22 places"],
    ['{{ printf "%x" 1.5 }}', "printf: seatrial does not support %x for a float64"],
    ['{{ printf "%#g" 1.5 }}', "printf: seatrial does not support the # flag"],
    ['{{ printf "%p" (list) }}', "printf: seatrial does not support %p"],
    ['{{ printf "%d" now }}', "printf: seatrial does not support %d for a time.Time"],
    ['{{ printf "%[x]d" 1 }}', "printf: seatrial does not support a malformed verb"],
    ['{{ b64dec "aGk" }}', "b64dec: the text is not padded base64"],
    ['{{ b32dec "A=======" }}', "b32dec: the text is not padded base32"],
    ['{{ regexMatch "(" "a" }}', "regexMatch: the pattern is not valid RE2"],
    ['{{ regexFind "." "\\xff" }}', "regexFind: seatrial does not support text that is not UTF-8"],
    ['{{ regexMatch `\\pL` "\\u1c89" }}', "regexMatch: seatrial does not support \\p or (?i) on characters newer"],
    ['{{ fromJson "1e400" }}', "fromJson: a number is out of JSON's range"],
    ["{{ eq now now }}", "eq: seatrial does not support comparing two values of type time.Time"],
    ['{{ deepCopy (semver "1") }}', "deepCopy: seatrial does not support copying"],
    ['{{ merge (dict "a" (dict)) (dict "a" (split "," "b")) }}', "merge: seatrial does not support merging"],
    ['{{ slice (splitList "," "b,a,c") 0 2 | sortAlpha }}', "sortAlpha: seatrial does not support sorting"],
    ['{{ toDate "2006 MST" "2024 +03" }}', "toDate: seatrial does not support an offset"],
    ["{{ now.ISOWeek }}", "cannot read .ISOWeek of a value of type time.Time; seatrial supports Year,"],
    ['{{ trunc 1 "é" }}', "the output is not UTF-8"],
  ]);
  renders([
    ['{{ if false }}{{ genCA "a" 1 }}{{ end }}ok', "ok"],
    ['{{ slice (splitList "," "b,a,c") 0 2 | concat | sortAlpha }}', "[a b]"],
  ]);
});

describe("limits", () => {
  const countdown = '{{ define "a" }}{{ if . }}{{ template "a" sub . 1 }}{{ end }}{{ end }}';
  const doubled = "{{ $a := 1 }}{{ $b := 1 }}{{ range 60 }}{{ $a = list $a $a }}{{ $b = list $b $b }}{{ end }}";
  const cyclic = '{{ $d := dict }}{{ $_ := set $d "d" $d }}';

  renders([
    ["{{ range 100000 }}{{ end }}ok", "ok"],
    ["{{ range 1000000000000 }}{{ break }}{{ end }}ok", "ok"],
    ["{{ until 100000 | uniq | len }}", "100000"],
    ['{{ repeat 4194304 "a" | len }}', "4194304"],
    [`${countdown}{{ template "a" 99 }}ok`, "ok"],
  ]);
  fails([
    ["{{ range 100001 }}{{ end }}", "loops run more than 100,000 times"],
    ["{{ range 1000 }}{{ range 1000 }}{{ end }}{{ end }}", "loops run more than 100,000 times"],
    ["{{ until 100001 }}", "until: the list has more than 100,000 items"],
    ["{{ seq 9000000000000 }}", "seq: the list has more than 100,000 items"],
    ['{{ repeat 4194305 "a" }}', "repeat: the text is longer than 4 MiB"],
    ['{{ indent 1000000 (repeat 1000 "\\n") }}', "indent: the text is longer than 4 MiB"],
    ['{{ $s := repeat 1000000 "a" }}{{ range 5 }}{{ $s }}{{ end }}', "the text is longer than 4 MiB"],
    [`${countdown}{{ template "a" 100 }}`, "nest more than 200 deep"],
    [`${cyclic}{{ $d }}`, "a value contains itself"],
    [`${cyclic}{{ toJson $d }}`, "toJson: a value contains itself"],
    [`${cyclic}{{ merge $d $d }}`, "merge: a value contains itself"],
    [`${doubled}{{ deepEqual $a $b }}`, "deepEqual: the work takes more than 2,000,000 steps"],
  ]);

  test.each([
    ["parentheses", `{{ ${"(".repeat(10_000)} }}`, "nest more than 200 deep"],
    ["blocks", "{{ if 1 }}".repeat(10_000), "nest more than 200 deep"],
    ["text", "a".repeat(4 * 1024 * 1024 + 1), "longer than 4 MiB"],
    [
      "both kinds of depth",
      `${cyclic}${"{{ range 1 }}".repeat(200)}{{ toPrettyJson $d }}${"{{ end }}".repeat(200)}`,
      "contains itself",
    ],
  ])("refuses a source with too much of %s", (_what, source, message) => {
    expect(failure(source).message).toContain(message);
  });
});
