// What Chainsaw adds to the standard library. signatures.ts explains how a signature is written.
import { type Dialect, kuttlDialect, withSignatures } from "../signatures.ts";
import { Type } from "../types.ts";
import { formatNames } from "./formats.ts";

const summable = ["int", "uint", "double", "duration"];
const comparable = ["int", "uint", "double", "bool", "duration", "timestamp", "string", "bytes"];
const onLists = (types: string[], result?: string) => types.map((type) => `.list(${type}) ${result ?? type}`);
const insideOptional = ["optional(list(A)) int optional(A)", "optional(map(A,B)) A optional(B)"];

const added: Record<string, string[]> = {
  resolve: [".bindings string dyn"],

  "optional.of optional.ofNonZeroValue": ["A optional(A)"],
  "optional.none": ["optional(A)"],
  "optional.unwrap": ["list(optional(A)) list(A)"],
  unwrapOpt: [".list(optional(A)) list(A)"],
  value: [".optional(A) A"],
  hasValue: [".optional(A) bool"],
  or: [".optional(A) optional(A) optional(A)"],
  orValue: [".optional(A) A A"],
  "first last": [".list(A) optional(A)"],
  "_[_]": insideOptional,
  "_[?_]": ["list(A) int optional(A)", "map(A,B) A optional(B)", ...insideOptional],

  charAt: [".string int string"],
  "indexOf lastIndexOf": [".string string int", ".string string int int", ".list(A) A int"],
  "lowerAscii upperAscii trim reverse": [".string string"],
  replace: [".string string string string", ".string string string int string"],
  "split findAll": [".string string list(string)", ".string string int list(string)"],
  substring: [".string int string", ".string int int string"],
  format: [".string list(dyn) string"],
  "strings.quote": ["string string"],
  join: [".list(string) string", ".list(string) string string"],
  find: [".string string string"],

  "sets.contains sets.equivalent sets.intersects": ["list(A) list(A) bool"],
  isSorted: onLists(comparable, "bool"),
  sum: onLists(summable),
  "min max": onLists(comparable),

  "isURL isQuantity isIP isCIDR ip.isCanonical": ["string bool"],
  url: ["string URL"],
  "getScheme getHost getHostname getPort getEscapedPath": [".URL string"],
  getQuery: [".URL map(string,list(string))"],

  quantity: ["string Quantity"],
  sign: ["Quantity int"],
  "isGreaterThan isLessThan": [".Quantity Quantity bool"],
  compareTo: [".Quantity Quantity int"],
  asApproximateFloat: [".Quantity double"],
  asInteger: [".Quantity int"],
  isInteger: [".Quantity bool"],
  "add sub": [".Quantity Quantity Quantity", ".Quantity int Quantity"],

  ip: ["string IP", ".CIDR IP"],
  family: [".IP int"],
  "isUnspecified isLoopback isLinkLocalMulticast isLinkLocalUnicast isGlobalUnicast": [".IP bool"],
  cidr: ["string CIDR"],
  containsIP: [".CIDR string bool", ".CIDR IP bool"],
  containsCIDR: [".CIDR string bool", ".CIDR CIDR bool"],
  prefixLength: [".CIDR int"],
  masked: [".CIDR CIDR"],
  string: ["IP string", "CIDR string"],

  "format.named": ["string optional(Format)"],
  [formatNames.map((name) => `format.${name}`).join(" ")]: ["Format"],
  validate: [".Format string optional(list(string))"],
};

// Chainsaw orders numbers of different types everywhere, as kuttl does only inside a macro.
const functions = withSignatures(added, kuttlDialect.functionsInMacros);

export const chainsawDialect: Dialect = {
  functions,
  functionsInMacros: functions,
  isExtended: true,
  variableTypes: new Map([["bindings", new Type("bindings")]]),
  lacks: "is a CEL extension that Chainsaw suites cannot use",
};
