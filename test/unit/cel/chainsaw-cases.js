// Each value is the one that Chainsaw gives.
export const object = { name: "Web-1", replicas: 3, ports: [443, 80], spec: { limits: { cpu: "500m" } } };
export const bindings = { two: 2, map: { a: "x" } };

export const values = [
  ["object.replicas + 1", 4],
  ['string(bindings.resolve("two") + 0.5) + bindings.resolve("m" + "ap").a', "2.5x"],
  ['bindings.resolve("undefined") || 1 < 1.5', true],
  ['{"ports": object.ports.map(p, p + 1)}', { ports: [444, 81] }],
  // Optionals
  ["object.?spec.limits.cpu.value()", "500m"],
  ['object.?status.phase.orValue("none")', "none"],
  ["object.ports[?2].or(object.ports[?1]).orValue(1 / 0)", 80],
  ["[has(object.?spec.limits), has(object.?status.phase)]", [true, false]],
  ["[?object.?status, ?object.?replicas]", [3]],
  ['{?"a": optional.none(), ?"b": optional.of(1)}', { b: 1 }],
  ["object.?replicas.optMap(n, n * 2).optFlatMap(n, optional.ofNonZeroValue(n - 6)).hasValue()", false],
  ["[object.ports.first(), [].last(), object.ports.last()].unwrapOpt()", [443, 80]],
  ["optional.of(1) == optional.of(1) && optional.of(1) != optional.none()", true],
  // Strings
  ['[object.name.lowerAscii(), "éa".upperAscii(), " a ".trim(), "é😀".reverse()]', ["web-1", "éA", "a", "😀é"]],
  ['["😀ab".charAt(1), "😀ab".substring(1, 2), "aaa".replace("a", "b", 2)]', ["a", "a", "bba"]],
  ['["😀aba".indexOf("a"), "😀aba".indexOf("a", 2), "😀aba".lastIndexOf("a", 2), "a".indexOf("b")]', [1, 3, 1, -1]],
  ['"a,b,c".split(",", 2).join("|")', "a|b,c"],
  ['"%s has %d, %.0f%% %x".format([[1, "a"], 3, 2.5, "hi"])', "[1, a] has 3, 2% 6869"],
  ['strings.quote("a\\"\\n")', '"a\\"\\n"'],
  ['["a1b22".find("[0-9]+")] + "a1b22".findAll("[0-9]+")', ["1", "1", "22"]],
  // Lists
  ["[sets.contains([1, 2], [2]), sets.equivalent([1, 1], [1]), sets.intersects([1], [2])]", [true, true, false]],
  ["[int(object.ports.sum()), int(object.ports.min()), [1, 2].max(), [1, 2, 1].lastIndexOf(1)]", [523, 80, 2, 2]],
  ['[object.ports.isSorted(), ["a", "b"].isSorted()]', [false, true]],
  // Kubernetes' types
  ['quantity(object.spec.limits.cpu).add(1).compareTo(quantity("1.5"))', 0],
  [
    '[quantity("1Ki") == quantity("1024"), quantity("1G").isLessThan(quantity("1Gi")), isQuantity("1K")]',
    [true, true, false],
  ],
  ['[quantity("2k").sub(1).asInteger(), sign(quantity("-1m"))]', [1999, -1]],
  ['quantity("1000m").isInteger()', false],
  [
    '[url("https://[::1]:8/a b")].map(u, [u.getScheme(), u.getHostname(), u.getPort(), u.getEscapedPath()])[0]',
    ["https", "::1", "8", "/a%20b"],
  ],
  ['url("/p?k=1&k=a+b").getQuery()', { k: ["1", "a b"] }],
  ['[isURL("../a"), isIP("01.2.3.4"), isIP("::ffff:1.2.3.4"), isCIDR("::1/129")]', [false, false, false, false]],
  ['[string(ip("2001:DB8:0:0:1:0:0:1")), string(cidr("10.1.2.3/8").masked())]', ["2001:db8::1:0:0:1", "10.0.0.0/8"]],
  ['[ip("127.0.0.2").isLoopback(), ip("fe80::1").isGlobalUnicast(), ip.isCanonical("::0")]', [true, false, false]],
  ['[cidr("10.0.0.0/8").containsIP("10.9.9.9"), cidr("10.0.0.0/16").containsCIDR("10.0.0.0/8")]', [true, false]],
  ['["web-1", "Web", "web-"].map(n, format.dns1123Label().validate(n).hasValue())', [false, true, true]],
  ['format.named("date").value().validate("2023-02-29").hasValue()', true],
];

/** Errors in Chainsaw too. */
export const errors = [
  ["object.status.phase", "no such key: status"],
  ['bindings.resolve("tow")', '$tow is not defined; did you mean "two"?'],
  ['bindings.resolve("two") + 1', '"+" does not apply to double and int'],
  ["object.?status.value()", "an optional that has none"],
  ['"a".charAt(2)', "outside the string"],
  ["quantity(object.name)", "quantity() needs"],
  ["object.ports.filter(p, p < 0).max()", "an empty list"],
];
