// Expressions over `x`, one a line, by what cel-go 0.30 makes of them when set up as in kuttl.
const lines = (strings) => strings.raw[0].trim().replaceAll("\\`", "`").split(/\n\s*/);
const pairs = (strings) => lines(strings).map((line) => line.split(/ +=> /));

export const objectText = `{
  "int": 3, "big": 9007199254740993, "huge": 1e30, "double": 2.5, "text": "héllo😀", "none": null, "yes": true,
  "list": [1, 2, 3], "empty": [], "map": { "a": 1, "nothing": null, "a.b/c": 2 }, "time": "2024-02-29T23:30:00Z",
  "conditions": [{ "type": "Ready", "status": "True" }, { "type": "Stalled" }],
  "odd": { "constructor": 1, "__proto__": { "a": 2 }, "$typeName": "google.protobuf.Int32Value", "trueish": 4 }
}`;

/** Each is true, and so its negation is false. */
export const truths = {
  fields: lines`
    x.int == 3 && x["map"].a == 1 && x.list[2] == 3
    x.list[1u] == 2 && x.list[1.0] == 2
    x.map.\`a.b/c\` == 2
    .x.int == 3
    x.odd.constructor == 1 && x.odd.__proto__.a == 2 && x.odd.trueish == 4 && size(x.odd) == 4
    !has(x.map.constructor) && !has(x.map.__proto__) && !("toString" in x.map)
    has(x.map.nothing) && "nothing" in x.map
    !has(x.missing) && !has(x.text.length) && !has(x.none.a)
    x.none == null && x.int != null`,
  numbers: lines`
    type(x.int) == int && type(x.big) == int && type(x.double) == double && type(x.huge) == double
    x.int == 3.0 && x.int == 3u && x.int < 3.5 && x.double > 2 && x.double >= 2u
    x.int / 2 == 1 && -7 / 2 == -3 && -7 % 2 == -1
    x.big - 1 == 9007199254740992 && x.big != 9007199254740992
    x.big == 9007199254740992.0
    dyn(-1) < 18446744073709551615u && 18446744073709551615u / 1u == 18446744073709551615u
    -9223372036854775808 < 0x7fffffffffffffff && .5 == 5e-1
    0.0 / 0.0 != 0.0 / 0.0 && !(0.0 / 0.0 <= 1.0) && [0.0 / 0.0].all(n, [n] != [n])
    x.list.all(n, size(x.list) > 2.5)
    x.int != "3" && x.list != x.map && x.yes != 1`,
  logic: lines`
    x.missing || true
    !(x.missing && false)
    x.int || true
    x.map[bytes(x.text)] || true
    true ? true : x.missing
    1 < 2 == true && !(true == false < false)
    !!x.yes && --x.int == 3 && -(-x.int) == 3`,
  macros: lines`
    x.conditions.exists(c, c.type == "Ready" && c.status == "True")
    [0, 1].exists(n, 1 / n == 1) && ![0, 2].all(n, 2 / n == 2)
    x.empty.all(n, false) && !x.empty.exists(n, true)
    x.list.exists_one(n, n > 2) && !x.list.exists_one(n, n > 1)
    x.list.map(n, n * 2) == [2, 4, 6] && x.list.filter(n, n != 2) == [1, 3] && x.list.map(n, n > 1, -n) == [-2, -3]
    x.list.map(a, x.list.filter(b, b < a)) == [[], [1], [1, 2]]
    x.map.exists(key, key == "nothing")
    x.list.all(x, x > 0 && .x.int == 3)
    x.list.all(int, int > 0)`,
  collections: lines`
    2.0 in x.list && 2u in x.list && !("2" in x.list) && !(1 in x.map) && !(null in x.map)
    [1, "a", null] + x.list == [1.0, "a", null, 1, 2, 3,]
    {"a": 1, "b": [2]} == {"b": [2.0], "a": 1u} && {"a": null} != {"b": null}
    {"a": 1, "a": 2} == {"a": 2} && size({1u: 1, 1u: 2}) == 1
    {1: "a", true: "b"}[1u] == "a"`,
  text: lines`
    size(x.text) == 6 && x.text.size() == 6 && size(bytes(x.text)) == 10
    x.text.startsWith("hé") && x.text.endsWith("😀") && x.text.contains("ll") && !x.text.contains("L")
    "\uffff" < "😀" && "Z" < "a" && b"a" < b"\xff"
    "\x41\101\u0041\U00000041" == 'AAAA' && r"\d" == "\\d" && '''a'b''' == "a'b"
    b"😀" == b"\xf0\x9f\x98\x80" && br"\😀" == bytes("\\😀")
    string(b"\xef\xbb\xbfa") == "\ufeffa"
    x.text.matches("^h.llo.$") && matches(x.text, "l+") && x.text.matches(r"(?i)^H\pL[[:alpha:]]")
    !"a\n".matches("a$") && !"\u00a0".matches(r"\s")
    x.list.size( ) == 3`,
  conversions: lines`
    int("+007") == 7 && int(-2.9) == -2 && uint("3") == 3u && double("1e3") == 1000.0 && bool("T")
    double("-Inf") < -1e308
    string(1000000.0) == "1e+06" && string(123456.5) == "123456.5" && string(0.00001) == "1e-05"
    string(-0.0) == "-0" && string(1.0 / 0.0) == "+Inf" && string(x.big) == "9007199254740993"
    type(x.list) == list && type(x.map) == map && type(x.none) == null_type && type(int) == type
    type(duration("1s")) == google.protobuf.Duration && type(timestamp(0)) != google.protobuf.Duration`,
  time: lines`
    timestamp(1) == timestamp("1970-01-01T01:00:01+01:00") && int(timestamp(x.time)) == 1709249400
    timestamp(x.time) + duration("30m") == timestamp("2024-03-01T00:00:00Z")
    timestamp("2024-03-01T00:00:00.000000001Z") - timestamp(x.time) > duration("0.5h")
    string(timestamp("2020-01-01T00:00:00.10+02:00") - duration("1h")) == "2019-12-31T23:00:00.1+02:00"
    string(timestamp("1969-12-31T23:59:59.5Z")) == "1969-12-31T23:59:59.5Z"
    [timestamp(x.time)].all(t, [t.getFullYear(), t.getMonth(), t.getDate(), t.getDayOfMonth()] == [2024, 1, 29, 28])
    [timestamp(x.time)].all(t, [t.getDayOfYear(), t.getDayOfWeek(), t.getHours(), t.getMinutes()] == [59, 4, 23, 30])
    timestamp(x.time).getMonth("Europe/Paris") == 2 && timestamp(x.time).getMinutes("Asia/Kathmandu") == 15
    timestamp(x.time).getHours("-00:45") == 22 && timestamp(x.time).getHours("02:00") == 1
    timestamp("2024-07-01T04:30:00Z").getHours("America/New_York") == 0
    timestamp("2024-03-10T02:30:00Z").getHours() == 2 && timestamp("0050-01-01T00:00:00Z").getFullYear() == 50
    timestamp("2024-01-01T00:00:01.9999Z").getMilliseconds() == 999
    duration("1h30m").getMinutes() == 90 && duration("-1.5s").getSeconds() == -1
    duration("1.5s").getMilliseconds() == 1500 && int(duration("1μs")) == 1000
    string(duration("1h0.5s")) == "3600.5s" && string(duration("1ns")) == "0.000000001s"
    -dyn(duration("1s")) == duration("-1s")`,
};

/** Each compiles, and fails when evaluated. After the arrow is our reason. */
export const errors = pairs`
  x.status.readyReplicas == 1              => no such key: status
  x.map["b"] != 1                          => no such key: b
  !has(x.status.ready)                     => no such key: status
  x.none.a == 1                            => no such key: a (in null)
  x.text[0] == "h"                         => no such key: 0 (in a string)
  x.list[3] == 1                           => no index 3 in a list of 3
  x.list[-1] == 3                          => no index -1 in a list of 3
  !has(x.list.a)                           => a list's index is a whole number, not a string
  x.missing && true                        => no such key: missing
  x.missing || false                       => no such key: missing
  x.conditions.all(c, c.status == "True")  => no such key: status
  [1, 0].exists_one(n, 1 / n == 1)         => int divide by zero
  size([1, 0].filter(n, 1 % n == 0)) > 0   => int modulus by zero
  x.none.all(n, true)                      => cannot go through the items of null
  "h" in x.text                            => "in" needs a list or a map, not a string
  x.int + 0.5 > 0.0                        => "+" does not apply to int and double
  x.text > 1                               => ">" does not apply to string and int
  size(x.none) == 0                        => size() does not apply to null
  x.list.contains("a")                     => contains() does not apply to list and string
  !(!x.text) != x.int                      => "!" does not apply to string
  x.int ? true : true                      => "?:" does not apply to int
  9223372036854775807 + x.int != 0         => int overflow
  -(-9223372036854775808) != 0             => int overflow
  -9223372036854775808 % -1 == 0           => int overflow
  0u - 1u != 0u                            => uint overflow
  1u / 0u != 0u                            => uint divide by zero
  int(x.huge) != 0                         => int overflow
  int("") == 0                             => int() cannot convert this string
  int(" 1") == 1                           => int() cannot convert this string
  int("0x10") == 16                        => int() cannot convert this string
  int("9223372036854775808") != 0          => int() cannot convert this string
  uint("+1") == 1u                         => uint() cannot convert this string
  double("abc") != 1.0                     => double() cannot convert this string
  double("1e999") > 1.0                    => double() cannot convert this string
  bool("yes")                              => bool() cannot convert this string
  string(b"\xff") != ""                    => string() cannot convert bytes that are not UTF-8
  size({b"a": 1}) == 1 || true             => a map's key cannot be bytes
  dyn(b"a") in {"a": 1} || true            => a map's key cannot be bytes
  "ab".matches("a(?=b)")                   => invalid regular expression: invalid or unsupported Perl syntax
  "aa".matches(r"(a)\1")                   => invalid regular expression: invalid escape sequence
  timestamp("2023-02-29T00:00:00Z") > timestamp(0)  => timestamp() needs an RFC 3339 date and time
  timestamp("2023-01-01T24:00:00Z") > timestamp(0)  => timestamp() needs an RFC 3339 date and time
  timestamp("2023-01-01") > timestamp(0)            => timestamp() needs an RFC 3339 date and time
  timestamp(253402300800) > timestamp(0)            => timestamp out of range
  timestamp(253402300799) - timestamp(0) > duration("0")  => duration out of range
  duration("") == duration("0")            => duration() needs a string such as "1h30m"
  duration("1d") > duration("0")           => duration() needs a string such as "1h30m"
  duration(x.int) > duration("0")          => duration() does not apply to int
  timestamp(0).getHours("BST") >= 0        => unknown time zone
  timestamp(0).getHours("Europe/PARIS") >= 0  => unknown time zone`;

/** None compiles. After the arrow is the end of our message. */
export const refusals = pairs`
  true || y.a                   => column 9: unknown variable "y"; did you mean "x"?
  pod.ready                     => column 1: unknown variable "pod"; there is only x
  x.yes == True                 => column 10: unknown variable "True"; did you mean "true"?
  x.list.all(n, true) && n > 0  => column 24: unknown variable "n"; did you mean "x"?
  x.text.startswith("h")        => column 8: unknown function "startswith"; did you mean "startsWith"?
  x.list.exist(n, true)         => column 8: unknown function "exist"; did you mean "exists"?
  constructor(x)                => column 1: unknown function "constructor"
  x.text.lowerAscii() == ""     => column 8: lowerAscii() is a CEL extension that kuttl suites cannot use
  x.list.existsOne(n, true)     => column 8: existsOne() is a CEL extension that kuttl suites cannot use
  cel.bind(a, 1, a == 1)        => column 5: cel.bind() is a CEL extension that kuttl suites cannot use
  sets.contains(x.list, [1])    => column 6: sets.contains() is a CEL extension that kuttl suites cannot use
  quantity("1Gi") == x.int      => column 1: quantity() is a CEL extension that kuttl suites cannot use
  x.?a.orValue(true)            => column 3: ".?" is optional syntax, a CEL extension that kuttl suites cannot use
  x[?"a"]                       => column 3: "[?" is optional syntax, a CEL extension that kuttl suites cannot use
  x.list.all(i, n, true)        => column 8: all() is written list.all(item, ...)
  x.list.all(1, true)           => column 8: all() takes a name first, as in list.all(item, ...)
  has(x["a"])                   => column 1: has() takes a field, as in has(a.b); for any other key, write "key" in a
  size(x.list) != "3"           => column 14: "!=" does not apply to int and string
  1 == 1.0                      => column 3: "==" does not apply to int and double
  size(x.list) < 3.5            => column 14: "<" does not apply to int and double
  "a" != null                   => column 5: "!=" does not apply to string and null
  1 in ["a"]                    => column 3: "in" does not apply to int and list(string)
  [1] + [] == ["a"]             => column 10: "==" does not apply to list(int) and list(string)
  x.yes || 1                    => column 10: "||" needs a bool, not int
  (x.yes ? 1 : "a") == x.int    => column 2: "?:" does not apply to dyn and int and string
  x.list.exists(n, size(n))     => column 18: exists() needs a bool, not int
  ["a"].all(s, s > 1)           => column 16: ">" does not apply to string and int
  "abc".all(c, true)            => column 7: all() needs a list or a map, not string
  size(x.list).a                => column 14: int has no field "a"
  contains(x.text, "a")         => column 1: there is no contains(dyn, string)
  x.text.contains(1)            => column 8: there is no dyn.contains(int)
  duration(1) == x.int          => column 1: there is no duration(int)
  x[null]                       => column 2: null cannot be a key or an index
  x[string]                     => column 2: type cannot be a key or an index
  [int].exists(t, type(1) == t) => column 28: "t" cannot hold a type; use "in" on the list
  x.int = 3                     => column 7: unexpected "="; did you mean "=="?
  x.yes and x.yes               => column 7: unexpected "and"; did you mean "&&"?
  x.int inx.list                => column 7: unexpected "inx"
  x.int == (1 + 2               => column 10: this "(" has no ")"
  x.int == 3)                   => column 11: unexpected ")"
  x.int ==                      => column 9: the expression ends too soon
  x.yes ? true                  => column 7: this "?" has no ":"
  !(true, true)                 => column 7: unexpected ","
  {"a"} == x                    => column 5: the syntax is wrong from here on
  "😀" == "a                    => column 8: this string is never closed
  x.text == “a”                 => column 11: unexpected character U+201C
  x.text.matches("\d")          => column 17: unknown escape \d; double the backslash, or write a raw string: r"..."
  "\ud800" == x.text            => column 2: \ud800 is not a character
  b"\u00ff" == x.text           => column 3: bytes cannot hold the escape \u00ff
  9223372036854775808 > 0       => column 1: this number is out of range
  18446744073709551616u > 0u    => column 1: this number is out of range
  1e999 > 0.0                   => column 1: this number is out of range
  namespace == "a"              => column 1: "namespace" is a reserved word in CEL
  // nothing                    => column 1: the expression is empty`;
