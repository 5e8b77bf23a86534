// The functions and operators that an expression may name: cel-go's standard library, and in kuttl no more.
import { Type } from "./types.ts";

export interface Signature {
  isMethod: boolean;
  /** The parameters' types, a method's receiver first, then the result's. Each call has unknowns of its own. */
  instantiate(): Type[];
}

/** What one tool's CEL accepts. */
export interface Dialect {
  functions: ReadonlyMap<string, Signature[]>;
  functionsInMacros: ReadonlyMap<string, Signature[]>;
  /** It has optional syntax, and the items of a literal must all be of one type. */
  isExtended: boolean;
  /** The variables that are not `dyn`. */
  variableTypes?: ReadonlyMap<string, Type>;
  /** Ends the error message for a function of an extension that this dialect lacks. */
  lacks: string;
}

// A signature is its types in a row, the result last. A leading dot marks a method. A and B stand for any type.
// The order is cel-go's, where it counts: an unknown type becomes that of the first signature it fits.
const from = (sources: string, result: string) => sources.split(" ").map((source) => `${source} ${result}`);
const closed = (types: string) => types.split(" ").map((type) => `${type} ${type} ${type}`);
const ordering = "bool int uint double string bytes timestamp duration".split(" ").map((t) => `${t} ${t} bool`);
const sizes = from("bytes list(A) map(A,B) string", "int");
const datePart = [".timestamp int", ".timestamp string int"];
const timePart = [...datePart, ".duration int"];

const written: Record<string, string[]> = {
  "!_": ["bool bool"],
  "-_": ["double double", "int int"],
  "_?_:_": ["bool A A A"],
  "_==_ _!=_": ["A A bool"],
  "_<_ _<=_ _>_ _>=_": ordering,
  "_+_": [
    ...closed("bytes double duration"),
    "duration timestamp timestamp",
    "timestamp duration timestamp",
    ...closed("int list(A) string uint"),
  ],
  "_-_": [...closed("double duration int uint"), "timestamp duration timestamp", "timestamp timestamp duration"],
  "_*_ _/_": closed("double int uint"),
  "_%_": closed("int uint"),
  "_[_]": ["list(A) int A", "map(A,B) A B"],
  "@in": ["A list(A) bool", "A map(A,B) bool"],
  size: [...sizes, ...sizes.map((size) => `.${size}`)],
  "contains startsWith endsWith": [".string string bool"],
  matches: [".string string bool", "string string bool"],
  bool: from("bool string", "bool"),
  bytes: from("bytes string", "bytes"),
  double: from("double int string uint", "double"),
  duration: from("duration string", "duration"),
  int: from("int double duration string timestamp uint", "int"),
  string: from("string bool bytes double duration int timestamp uint", "string"),
  timestamp: from("timestamp int string", "timestamp"),
  uint: from("uint double int string", "uint"),
  dyn: ["A dyn"],
  type: ["A type(A)"],
  "getFullYear getMonth getDayOfYear getDayOfMonth getDate getDayOfWeek": datePart,
  "getHours getMinutes getSeconds getMilliseconds": timePart,
};

const numbers = ["int", "uint", "double"];
const mixedOrdering = numbers.flatMap((a) => numbers.filter((b) => b !== a).map((b) => `${a} ${b} bool`));

function signatureOf(row: string): Signature {
  const words = row.split(" ").map((word) => word.match(/\w+|[()]/g) ?? []);
  return {
    isMethod: row.startsWith("."),
    instantiate() {
      const unknowns: Record<string, Type> = { A: Type.unknown(), B: Type.unknown() };
      const read = (parts: string[]): Type => {
        const name = parts.shift() ?? "";
        const params: Type[] = [];
        if (parts[0] === "(") {
          for (parts.shift(); parts.at(0) !== ")"; ) params.push(read(parts));
          parts.shift();
        }
        return unknowns[name] ?? new Type(name, ...params);
      };
      return words.map((parts) => read([...parts]));
    },
  };
}

/** Adds a table to known functions. In the table, functions that share their signatures share a key. */
export function withSignatures(table: Record<string, string[]>, known?: Dialect["functions"]): Dialect["functions"] {
  const functions = new Map(known);
  for (const [names, rows] of Object.entries(table)) {
    for (const name of names.split(" "))
      functions.set(name, [...(functions.get(name) ?? []), ...rows.map(signatureOf)]);
  }
  return functions;
}

const standardFunctions = withSignatures(written);

export const kuttlDialect: Dialect = {
  functions: standardFunctions,
  // cel-go refuses `1 < 1.5`, except in the body of a macro.
  functionsInMacros: withSignatures({ "_<_ _<=_ _>_ _>=_": mixedOrdering }, standardFunctions),
  isExtended: false,
  lacks: "is a CEL extension that kuttl suites cannot use",
};

/** Functions of cel-go's extensions and Kubernetes' libraries, which people know from elsewhere. */
export const extensionFunctions: ReadonlySet<string> = new Set(
  `charAt format indexOf join lastIndexOf lowerAscii replace reverse split substring trim upperAscii
   distinct first flatten last slice sort sortBy isSorted max min sum find findAll
   hasValue optFlatMap optMap or orValue value existsOne transformList transformMap transformMapEntry
   cidr ip isCIDR isIP isQuantity isSemver isURL quantity semver url`.split(/\s+/),
);

/** What comes before the dot in extensions such as `cel.bind` and `math.greatest`. */
export const extensionPrefixes: ReadonlySet<string> = new Set(
  "base64 cel format json lists math optional proto regex sets strings".split(" "),
);
