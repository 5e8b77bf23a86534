// Each output is what Go 1.26 with Sprig 3.3.0 gives, and each failing template fails there too.
import { afterAll, beforeAll, describe, vi } from "vitest";
import { fails, renders } from "./support.js";

beforeAll(() => {
  vi.stubEnv("TZ", "America/New_York");
});
afterAll(() => {
  vi.unstubAllEnvs();
});

describe("strings", () => {
  renders([
    [
      '{{ hello }} [{{ trim "\\u00a0 a\\n" }}] {{ trimAll "$é" "é$a$" }} {{ trimall "a" "aba" }} {{ trimPrefix "a" "aab" }} {{ trimSuffix "b" "abb" }}',
      "Hello! [a] a b ab ab",
    ],
    [
      '{{ contains "b" "abc" }} {{ contains "abc" "b" }} {{ hasPrefix "a" "ab" }} {{ hasPrefix "b" "ab" }} {{ hasSuffix "b" "ab" }}',
      "true false true false true",
    ],
    [
      '{{ substr 1 3 "abcd" }} {{ substr 2 -1 "abcd" }} {{ substr -1 2 "abcd" }} {{ trunc 2 "éa" }} {{ trunc -2 "abc" }} {{ trunc 9 "abc" }}',
      "bc cd ab é bc abc",
    ],
    [
      '{{ abbrev 5 "hello world" }} {{ abbrev 3 "hello" }} {{ abbrevboth 5 10 "1234 5678 9123" }} {{ abbrevboth 6 9 "abcdefghijklmnopq" }}',
      "he... hello ...5678... ...ghi...",
    ],
    [
      '{{ nospace "a b\\tc" }} {{ initials "first  try" }} {{ plural "one" "many" 1 }} {{ plural "one" "many" 0 }}',
      "abc ft one many",
    ],
    ['{{ wrap 5 "aa bb  cccccccc d" }}|{{ wrapWith 3 "/" "aa bbbbb" }}', "aa bb\ncccccccc\nd|aa/bbb/bb"],
    [
      '{{ quote "a\\"\\n" 1 nil .Vars.l }} {{ squote "a" nil 2 }} {{ cat "a" nil 1.5 }} [{{ quote .Vars.missing }}] {{ quote "\\xff\\U0001FAE9😀" }}',
      '"a\\"\\n" "1" "[1 a <nil> [2] map[k:v]]" \'a\' \'2\' a 1.5 [] "\\xff\\U0001fae9😀"',
    ],
    [
      '{{ indent 2 "a\\nb" }}{{ nindent 1 "c" }} {{ replace "a" "$&" "aba" }} {{ replace "" "-" "éa" }}',
      "  a\n  b\n c $&b$& -é-a-",
    ],
    [
      '{{ join "," (list 1 nil "a") }} {{ join "," 5 }} {{ split "," "a,b" }} {{ splitn "," 2 "a,b,c" }} {{ splitList "" "éa" }} {{ splitList "," "" | len }}',
      "1,a 5 map[_0:a _1:b] map[_0:a _1:b,c] [é a] 1",
    ],
  ]);
  fails([
    ['{{ repeat -1 "a" }}', "repeat: the count is negative"],
    ['{{ substr 3 1 "abcd" }}', "substr: 3 to 1 is out of range for length 4"],
  ]);
});

describe("letter case", () => {
  renders([
    [
      '{{ upper "aßéǆɤ" }} {{ lower "ΑΣİ" }} {{ title "hello o\'neil a_b ǆ" }} {{ untitle "Hello WORLD" }} {{ swapcase "This Is a" }}',
      "AßÉǄɤ ασi Hello O'Neil A_b ǅ hello wORLD tHIS iS A",
    ],
    [
      '{{ range list "FirstName" "HTTPServer" "http2xx" "HTTP20xOK" "Bld4Floor3rd" "a b-c.d" "Aǅ" }}{{ snakecase . }} {{ end }}{{ kebabcase "NoHTTPS" }}',
      "first_name http_server http_2xx http_20x_ok bld4_floor_3rd a_b_c.d aǅ no-https",
    ],
    [
      '{{ range list "http_server" "_a__b_" "GO_PATH" "some words" "_" }}{{ camelcase . }} {{ end }}',
      "HttpServer _A_B_ GoPath SomeWords __ ",
    ],
  ]);
});

describe("conversions and types", () => {
  renders([
    [
      '{{ int "0x1F" }} {{ int "010" }} {{ int "2.0" }} {{ int "2.5" }} {{ int -2.9 }} {{ int true }} {{ int64 "9223372036854775807" }} {{ int nil }}',
      "31 8 2 0 -2 1 9223372036854775807 0",
    ],
    [
      '{{ atoi "010" }} {{ atoi "x" }} {{ atoi "99999999999999999999" }} {{ float64 "1e3" }} {{ float64 " 1" }} {{ toDecimal "0777" }}',
      "10 0 9223372036854775807 1000 0 511",
    ],
    [
      "{{ toString nil }} {{ toString .Vars.big }} {{ toStrings (list 1 nil true) | toJson }}",
      '<nil> 1.2345678e+07 ["1","true"]',
    ],
    [
      '{{ range list 1 (add 1) 1.5 "a" nil (list) (until 1) (dict) $ }}{{ typeOf . }}/{{ kindOf . }} {{ end }}',
      "int/int int64/int64 float64/float64 string/string <nil>/invalid []interface {}/slice []int/slice map[string]interface {}/map template.Env/struct ",
    ],
    [
      '{{ typeIs "int" 1 }} {{ typeIs "int" .Vars.n }} {{ typeIsLike "semver.Version" (semver "1") }} {{ kindIs "map" .Vars }}',
      "true false true true",
    ],
    [
      '{{ deepEqual (list 1 (dict "a" 2)) (list 1 (dict "a" 2)) }} {{ deepEqual 1 (int64 1) }} {{ deepEqual (list 0) (until 1) }}',
      "true false false",
    ],
  ]);
  fails([["{{ atoi 1 }}", "argument 1 of atoi must be of type string, not int; convert it with toString"]]);
});

describe("arithmetic", () => {
  renders([
    [
      '{{ add 1 "2" 3.9 }} {{ add1 9223372036854775807 }} {{ sub 1 3 }} {{ mul 2 3 4 }} {{ div -7 2 }} {{ mod -7 2 }}',
      "6 -9223372036854775808 -2 24 -3 -1",
    ],
    [
      '{{ max 1 3 2 }} {{ biggest 1 2 }} {{ min 2 1 }} {{ maxf 1 2.5 }} {{ minf 1.5 2 }} {{ floor -1.5 }} {{ ceil "1.2" }}',
      "3 2 1 2.5 1.5 -2 2",
    ],
    ["{{ round 123.555555 3 }} {{ round 2.5 0 }} {{ round -2.1 0 }} {{ round 1250 -2 }}", "123.556 3 -3 1300"],
    [
      "{{ addf 0.1 0.2 }} {{ add1f 0.1 }} {{ subf 0.3 0.1 }} {{ mulf 1.1 1.1 }} {{ divf 2 3 }} {{ divf -2 3 }}",
      "0.3 1.1 0.2 1.21 0.6666666666666667 -0.6666666666666667",
    ],
    [
      "{{ until 3 }} {{ until -2 }} {{ untilStep 1 8 3 }} {{ untilStep 1 8 -1 }} {{ seq 3 }}|{{ seq 0 }}|{{ seq 2 -1 }}|{{ seq 0 2 5 }}",
      "[0 1 2] [0 -1] [1 4 7] [] 1 2 3|1 0|2 1 0 -1|0 2 4",
    ],
  ]);
  fails([
    ["{{ div 1 0 }}", "div: division by zero"],
    ["{{ divf 1 0 }}", "divf: division by zero"],
  ]);
});

describe("defaults", () => {
  renders([
    [
      '{{ .Vars.missing | default "d" }} {{ default "d" 0 }} {{ default "d" "x" }} {{ empty (dict) }} {{ empty 1 }} {{ coalesce 0 "" 2 }}',
      "d d x true false 2",
    ],
    [
      '{{ all 1 0 }} {{ all }} {{ any 0 1 }} {{ any }} {{ ternary "a" "b" true }} {{ false | ternary "a" "b" }}',
      "false true true false a b",
    ],
  ]);
  fails([['{{ ternary "a" "b" 1 }}', "argument 3 of ternary must be of type bool, not int"]]);
});

describe("lists", () => {
  renders([
    [
      "{{ $l := tuple 1 2 3 }}{{ first $l }} {{ last $l }} {{ rest $l }} {{ initial $l }} {{ reverse $l }} {{ append $l 4 }} {{ push $l 5 }} {{ prepend $l 0 }} {{ $l }}",
      "1 3 [2 3] [1 2] [3 2 1] [1 2 3 4] [1 2 3 5] [0 1 2 3] [1 2 3]",
    ],
    [
      "{{ $l := list 1 2 }}{{ mustFirst $l }} {{ mustLast $l }} {{ mustRest $l }} {{ mustInitial $l }} {{ mustReverse $l }} {{ mustAppend $l 4 }} {{ mustPush $l 5 }} {{ mustPrepend $l 0 }}",
      "1 2 [2] [1] [2 1] [1 2 4] [1 2 5] [0 1 2]",
    ],
    [
      "{{ $l := list 1 1.0 1 0 (list 1) (list 1) }}{{ uniq $l }} {{ compact $l }} {{ without $l 1 }} {{ has 0 $l }} {{ has 1 .Vars.l }} {{ has 1 nil }}",
      "[1 1 0 [1]] [1 1 1 [1] [1]] [1 0 [1] [1]] true false false",
    ],
    [
      "{{ $l := list 1 1 0 }}{{ mustUniq $l }} {{ mustCompact $l }} {{ mustWithout $l 1 }} {{ mustHas 2 $l }} {{ mustSlice $l 2 }} {{ mustChunk 1 $l }}",
      "[1 0] [1 1] [0] false [0] [[1] [1] [0]]",
    ],
    [
      '{{ slice (until 5) 1 3 }} {{ chunk 2 (until 5) }} {{ concat (list 1) (until 2) }} {{ sortAlpha (list 10 9 "B" "a") }}',
      "[1 2] [[0 1] [2 3] [4]] [1 0 1] [10 9 B a]",
    ],
    [
      "{{ first (list) }} {{ rest (list) | toJson }} {{ concat | toJson }} {{ list | toJson }}",
      "<no value> null null []",
    ],
    ['{{ $l := splitList "," "b,a" }}{{ $_ := sortAlpha $l }}{{ $l }}', "[a b]"],
  ]);
  fails([
    ['{{ first "abc" }}', "first: expected a list, not string"],
    ['{{ slice "abc" 1 }}', "slice: expected a list, not string"],
    ["{{ slice (list 1) 0 2 }}", "slice: 0 to 2 is out of range for length 1"],
  ]);
});

describe("dicts", () => {
  renders([
    [
      '{{ $d := dict "a" 1 2 nil "odd" }}{{ $d }} [{{ get $d "x" }}] {{ get $d "a" }} {{ hasKey $d "2" }} {{ set $d "b" 2 | len }} {{ unset $d "odd" }}',
      "map[2:<nil> a:1 odd:] [] 1 true 4 map[2:<nil> a:1 b:2]",
    ],
    [
      '{{ pick .Vars.m "a" "x" }} {{ omit .Vars.m "d" "n" }} {{ pluck "a" .Vars.m .Vars (dict "a" 1) }} {{ keys .Vars.m | sortAlpha }} {{ values .Vars.m.d }}',
      "map[a:x] map[a:x b:2] [x 1] [a b d n] [1]",
    ],
    ['{{ dig "m" "d" "x" 0 .Vars }} {{ dig "m" "nope" "x" "fallback" .Vars }}', "1 fallback"],
    [
      '{{ merge (dict "a" 0 "b" 1 "d" (dict "x" 1)) (dict "a" 2 "b" 2 "c" nil "d" (dict "x" 2 "y" 2)) }} {{ mustMerge nil (dict "a" 1) }}',
      "map[a:2 b:1 d:map[x:1 y:2]] map[a:1]",
    ],
    [
      '{{ mergeOverwrite (dict "a" 1 "b" 1 "d" (dict "x" 1)) (dict "a" 0 "b" nil "d" (dict "y" 2)) }} {{ mustMergeOverwrite (dict "a" 1) (dict "a" 2) }}',
      "map[a:0 b:<nil> d:map[x:1 y:2]] map[a:2]",
    ],
    [
      '{{ $_ := set (deepCopy .Vars.m).d "x" 2 }}{{ .Vars.m.d }} {{ mustDeepCopy .Vars.l }}',
      "map[x:1] [1 a <nil> [2] map[k:v]]",
    ],
  ]);
  fails([
    ['{{ set .Vars.missing "a" 1 }}', "set: the dict does not exist"],
    ['{{ dig "s" "x" 0 .Vars }}', "dig: expected a dict, not string"],
    ["{{ deepCopy nil }}", "deepCopy: cannot copy nil"],
  ]);
});

describe("encodings and hashes", () => {
  renders([
    [
      '{{ b64enc "é" }} {{ b64dec "aG\\nk=" }} {{ b64dec "/w==" | b64enc }} {{ b32enc "hi!" }} {{ b32dec "NBUQ====" }}',
      "w6k= hi /w== NBUSC=== hi",
    ],
    [
      '{{ toJson .Vars.m }} {{ toJson "<é\\u2028\\xff\\x01" }} {{ toRawJson "<&>" }} {{ list 1e21 1e-7 1e6 | mustToJson }} {{ mustToRawJson nil }} [{{ toJson (float64 "NaN") }}]',
      '{"a":"x","b":2,"d":{"x":1},"n":null} "\\u003cé\\u2028\\ufffd\\u0001" "<&>" [1e+21,1e-7,1000000] null []',
    ],
    [
      '{{ toPrettyJson (dict "b" (list 1 (list)) "a" (dict)) }} {{ mustToPrettyJson (list) }}',
      '{\n  "a": {},\n  "b": [\n    1,\n    []\n  ]\n} []',
    ],
    [
      '{{ (fromJson "{\\"a\\":12345678}").a }} {{ fromJson "{" }} {{ mustFromJson "[null]" }}',
      "1.2345678e+07 <no value> [<nil>]",
    ],
    [
      '{{ sha1sum "é" }} {{ adler32sum "é" }} {{ sha256sum "" }} {{ sha512sum "a" | trunc 16 }}',
      "bf15be717ac1b080b4f1c456692825891ff5073d 36766061 e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855 1f40fc92da241694",
    ],
    [
      '{{ derivePassword 1 "long" "password" "user" "example.com" }} {{ encryptAES "k" "é" | decryptAES "k" }} {{ decryptAES "secretkey" "30tEfhuJSVRhpG97XCuWgz2okj7L8vQ1s6V9zVUPeDQ=" }}',
      "ZedaFaxcZaso9* é plaintext",
    ],
  ]);
  fails([
    ['{{ mustFromJson "{" }}', "mustFromJson: the text is not JSON"],
    ['{{ mustToJson (float64 "NaN") }}', "mustToJson: JSON cannot hold NaN"],
    ['{{ decryptAES "k" "aGk=" }}', "decryptAES: the text is not from encryptAES"],
  ]);
});

describe("regular expressions", () => {
  renders([
    [
      '{{ regexMatch "^a$" "a" }} {{ regexMatch "^a$" "a\\n" }} {{ mustRegexMatch "(?i)^\\\\pL$" "É" }} {{ regexFind "[0-9]+" "a12b3" }} [{{ mustRegexFind "x" "a" }}]',
      "true false true 12 []",
    ],
    [
      '{{ regexFindAll "a*" "baaa😀" -1 | toJson }} {{ mustRegexFindAll "." "abc" 2 }} {{ regexFindAll "x" "a" -1 | toJson }}',
      '["","aaa",""] [a b] null',
    ],
    [
      '{{ regexReplaceAll "(?P<n>a)(b)?" "ab a" "${n}$2|$1x|$$" }} {{ mustRegexReplaceAll "b*" "abc" "-" }} {{ regexReplaceAllLiteral "a" "a" "$0" }} {{ mustRegexReplaceAllLiteral "^a" "aa" "b" }}',
      "ab||$ a||$ -a-c- $0 ba",
    ],
    [
      '{{ regexSplit "z+" "zazzbz" -1 | toJson }} {{ mustRegexSplit "" "abc" 2 }} {{ regexQuoteMeta "1.2-[x]" }}',
      '["","a","b",""] [a bc] 1\\.2-\\[x\\]',
    ],
  ]);
  fails([
    [
      '{{ regexFind "(?=a)" "a" }}',
      'regexFind: the pattern is not valid RE2: "error parsing regexp: invalid or unsupported Perl syntax: `(?=`"',
    ],
    [
      '{{ mustRegexMatch "(a)\\\\1" "aa" }}',
      'mustRegexMatch: the pattern is not valid RE2: "error parsing regexp: invalid escape sequence: `\\\\1`"',
    ],
  ]);
});

describe("paths and URLs", () => {
  renders([
    [
      '{{ base "a/b/" }} {{ base "" }} {{ base "//" }} {{ dir "a/b/" }} {{ dir "a" }} {{ clean "/../a//b/../" }} {{ ext ".bashrc" }} [{{ ext "a.b/c" }}] {{ isAbs "/a" }}',
      "b . / a/b . /a .bashrc [] true",
    ],
    [
      '{{ osBase "a/b" }} {{ osDir "a/b" }} {{ osClean "a/./b" }} {{ osExt "a.tar.gz" }} {{ osIsAbs "a" }}',
      "b a a/b .gz false",
    ],
    [
      '{{ urlParse "HTTPS://u:p%40@Host:443/a%20b/../c?x=%20#f%20" | toJson }}',
      '{"fragment":"f ","host":"Host:443","hostname":"Host","opaque":"","path":"/a b/../c","query":"x=%20","scheme":"https","userinfo":"u:p%40"}',
    ],
    ['{{ (urlParse "a://[::1]:80").hostname }} {{ (urlParse "mailto:a@b").opaque }}', "::1 a@b"],
    [
      '{{ urlJoin (dict "scheme" "http" "userinfo" "u:p" "host" "h:1" "path" "a b" "query" "q=1" "fragment" "é") }}',
      "http://u:p@h:1/a%20b?q=1#%C3%A9",
    ],
  ]);
  fails([
    ['{{ urlParse "http://host:port" }}', "urlParse: the URL has a port that is not a number"],
    ['{{ urlParse "/%zz" }}', "urlParse: the URL has a % without two hexadecimal digits"],
    ['{{ urlJoin (dict "host" 1) }}', "urlJoin: host must be a string, not int"],
  ]);
});

describe("versions", () => {
  renders([
    [
      '{{ $v := semver "v1.2-rc.1+b" }}{{ $v }} {{ $v.Major }} {{ $v.Patch }} {{ $v.Prerelease }} {{ $v.Metadata }} {{ $v.Original }} {{ $v.IncPatch }} {{ $v.IncMinor }}',
      "1.2.0-rc.1+b 1 0 rc.1 b v1.2-rc.1+b 1.2.0 1.3.0",
    ],
    [
      '{{ (semver "1.0.0-2").Compare (semver "1.0.0-10") }} {{ semver "1.0.0-a" | (semver "1.0.0").GreaterThan }}',
      "-1 true",
    ],
    [
      '{{ range list "^1.2" "~1.2" "1.x" ">1.3" "<=1.3" "!=1.3" "1.0 - 1.3" ">=1, <1.3 || 2" "^0.1" "*" }}{{ semverCompare . "1.3.5" }} {{ end }}',
      "true false true false true false true false false true ",
    ],
    ['{{ semverCompare ">=1.20" "v1.30.1-gke.1" }} {{ semverCompare ">=1.20-0" "v1.30.1-gke.1" }}', "false true"],
  ]);
  fails([
    ['{{ semver "1.2.3.4" }}', 'semver: "1.2.3.4" is not a semantic version'],
    ['{{ semverCompare ">>1" "1.0.0" }}', 'semverCompare: ">>1" is not a version constraint'],
  ]);
});

describe("dates", () => {
  renders([
    [
      '{{ dateInZone "Mon Monday Jan January 2 _2 02 002 1 01 06 2006 15 3 03 4 04 5 05 PM pm MST Z07:00 -0700 .000" 1709384645 "UTC" }}',
      "Sat Saturday Mar March 2  2 02 062 3 03 24 2024 13 1 01 4 04 5 05 PM pm UTC Z +0000 .000",
    ],
    [
      '{{ range list 1704067200 1719792000 4118083200 }}{{ dateInZone "15:04 MST -07:00" . "Europe/Berlin" }} {{ date_in_zone "MST" . "Australia/Sydney" }} {{ end }}',
      "01:00 CET +01:00 AEDT 02:00 CEST +02:00 AEST 02:00 CEST +02:00 AEST ",
    ],
    [
      '{{ date "2006-01-02 15:04 MST" 0 }} {{ htmlDate 0 }} {{ htmlDateInZone 0 "Asia/Tokyo" }} {{ dateInZone "MST" 0 "No/Where" }} {{ dateInZone "06" -72160468717 "UTC" }}',
      "1969-12-31 19:00 EST 1969-12-31 1970-01-01 UTC 17",
    ],
    [
      '{{ $t := toDate "2006-01-02" "2024-02-29" }}{{ $t }} {{ unixEpoch $t }} {{ $t.Month }} {{ $t.Weekday | int }} {{ $t.AddDate 1 1 0 }} {{ toJson $t.UTC }}',
      '2024-02-29 00:00:00 -0500 EST 1709182800 February 4 2025-03-29 00:00:00 -0400 EDT "2024-02-29T05:00:00Z"',
    ],
    [
      '{{ mustToDate "2 jan Jan 06 3:04:05pm Z07:00" "5 jan MAR 69 12:30:00.25am +05:30" }} {{ toDate "2006-01-02" "2023-02-29" }}',
      "1969-03-05 00:30:00.25 +0530 +0530 0001-01-01 00:00:00 +0000 UTC",
    ],
    [
      '{{ toDate "2006-01-02 15:04" "2024-03-10 02:30" }} {{ toDate "2006-01-02 15:04" "2024-11-03 01:30" }} {{ toDate "2006 MST" "2024 EDT" }} {{ toDate "2006 MST" "2024 CET" }}',
      "2024-03-10 01:30:00 -0500 EST 2024-11-03 01:30:00 -0400 EDT 2023-12-31 23:00:00 -0500 EST 2024-01-01 00:00:00 +0000 CET",
    ],
    [
      '{{ $t := toDate "2006Z07" "2024Z" }}{{ dateModify "-1.5h" $t }} {{ date_modify "1d" $t }} {{ mustDateModify "1ms" $t }} {{ must_date_modify "1m1s" $t }}',
      "2023-12-31 22:30:00 +0000 UTC 2024-01-01 00:00:00 +0000 UTC 2024-01-01 00:00:00.001 +0000 UTC 2024-01-01 00:01:01 +0000 UTC",
    ],
    [
      '{{ duration "3725" }} {{ duration (int64 0) }} {{ duration 95 }} {{ durationRound "2h10m" }} {{ durationRound "1h" }} {{ durationRound "2400h" }}',
      "1h2m5s 0s 0s 2h 60m 3mo",
    ],
  ]);
  fails([
    ['{{ mustToDate "2006-01-02" "2023-02-29" }}', 'mustToDate: "2023-02-29" is not a time in the layout "2006-01-02"'],
    ['{{ mustDateModify "1d" now }}', 'mustDateModify: "1d" is not a duration; the units are ns, us, ms, s, m and h'],
    ["{{ unixEpoch 0 }}", "argument 1 of unixEpoch must be of type time.Time, not int"],
  ]);
});
