// What an unquoted scalar is to PyYAML, which reads overwatcher's options.

export type PythonValue = null | boolean | bigint | number | string;

const words = new Map<string, PythonValue>([
  ...["", "~", "null", "Null", "NULL"].map((word) => [word, null] as const),
  ..."yes Yes YES true True TRUE on On ON".split(" ").map((word) => [word, true] as const),
  ..."no No NO false False FALSE off Off OFF".split(" ").map((word) => [word, false] as const),
]);

const integer = /^[-+]?(?:0b[01_]+|0[0-7_]+|0|[1-9][\d_]*(?::[0-5]?\d)*|0x[\da-fA-F_]+)$/;
const float =
  /^(?:[-+]?\d[\d_]*\.[\d_]*(?:[eE][-+]\d+)?|\.\d[\d_]*(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*)$/;
// Python refuses to read longer integers.
const maxDigits = 4300;

export function resolvePythonScalar(text: string): PythonValue {
  const word = words.get(text);
  if (word !== undefined) return word;
  if (text.length > maxDigits) return text;
  const isNegative = text.startsWith("-");
  const parts = text.replace(/^[-+]|_/g, "").split(":");
  if (integer.test(text) && !/^0[bx]$/.test(parts[0] ?? "")) {
    const size = parts.length > 1 ? sexagesimal(parts) : BigInt(`${parts[0]}`.replace(/^0(?=\d)/, "0o"));
    return isNegative ? -size : size;
  }
  if (float.test(text)) return (isNegative ? -1 : 1) * parts.reduce((sum, part) => sum * 60 + Number(part), 0);
  if (/^[-+]?\.(?:inf|Inf|INF)$/.test(text)) return isNegative ? -Infinity : Infinity;
  return /^\.(?:nan|NaN|NAN)$/.test(text) ? Number.NaN : text;
}

const sexagesimal = (parts: string[]) => parts.reduce((sum, part) => sum * 60n + BigInt(part), 0n);
