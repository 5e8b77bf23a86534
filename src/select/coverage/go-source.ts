// Splits Go source into its top-level declarations. Layout and plain comments are no part of them.
import { digest } from "../../history/cases.ts";

export interface Declaration {
  /** Such as `func Reconciler.Reconcile`. No two in a file are the same. */
  key: string;
  /** `header` is the package clause with the directives and markers, which other tools than the compiler read. */
  kind: "func" | "method" | "const" | "var" | "type" | "import" | "header";
  /** By which other code refers to it. */
  names: string[];
  tokens: string[];
  digest: string;
  line: number;
  endLine: number;
}

interface Token {
  text: string;
  line: number;
  /** How many brackets are open around it. */
  depth: number;
}

const tokenPattern =
  /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|`[^`]*`?|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[\p{L}\p{N}_]+|\+\+|--|\n|\S/gu;
const directive = /^\/\/(go:|line |export |\s*\+\w)/;
/** Go puts a semicolon after these at the end of a line. */
const endsStatement = /^([\p{L}\p{N}_"'`)\]}]|\+\+|--)/u;
const goesOn = /^(func|var|const|type|import|package|struct|interface|map|chan)$/;

function tokenize(source: string): { tokens: Token[]; directives: string[] } {
  const tokens: Token[] = [];
  const directives: string[] = [];
  let [line, depth, unplaced] = [1, 0, 0];
  for (const [text] of source.replace(/^\uFEFF|\r/g, "").matchAll(tokenPattern)) {
    const last = tokens.at(-1)?.text ?? "";
    const isBlank = text === "\n" || /^\/[/*]/.test(text);
    const breaks = text.split("\n").length - 1;
    if (directive.test(text)) unplaced = directives.push(text.trimEnd()) && 3;
    else if (!isBlank) {
      if (")]}".includes(text)) depth = Math.max(depth - 1, 0);
      tokens.push({ text, line, depth });
      if ("([{".includes(text)) depth++;
      // A directive means something else above another field or declaration.
      if (unplaced-- > 0) directives.push(text);
    } else if (breaks > 0 && endsStatement.test(last) && !goesOn.test(last)) tokens.push({ text: ";", line, depth });
    line += breaks;
  }
  return { tokens, directives };
}

function statementsOf(tokens: Token[], depth: number): Token[][] {
  const statements: Token[][] = [[]];
  for (const token of tokens) {
    if (token.text === ";" && token.depth === depth) statements.push([]);
    else statements.at(-1)?.push(token);
  }
  return statements.filter((one) => one.length > 0);
}

export function declarationsIn(source: string): Declaration[] {
  const { tokens, directives } = tokenize(source);
  const declarations: Declaration[] = [];
  const seen = new Map<string, number>();
  const add = (kind: Declaration["kind"], names: string[], own: Token[], title = names.join(", ")) => {
    const key = `${kind === "method" ? "func" : kind} ${title}`;
    const times = (seen.get(key) ?? 0) + 1;
    seen.set(key, times);
    const texts = own.map(({ text }) => text);
    const [line, endLine] = [own[0]?.line ?? 0, own.at(-1)?.line ?? 0];
    const sum = digest(texts.join(" ")).slice(0, 12);
    declarations.push({
      key: times > 1 ? `${key} #${times}` : key,
      kind,
      names,
      tokens: texts,
      digest: sum,
      line,
      endLine,
    });
  };
  const header = directives.map((text) => ({ text, line: 0, depth: 0 }));
  for (const statement of statementsOf(tokens, 0)) {
    const [keyword, second] = statement.map(({ text }) => text);
    if (keyword === "func" && second === "(") {
      const close = statement.findIndex(({ text, depth }) => text === ")" && depth === 0);
      const receiver = statement.slice(0, close).findLast(({ text, depth }) => depth === 1 && /^[\p{L}_]/u.test(text));
      const name = statement[close + 1]?.text ?? "";
      add("method", [name], statement, `${receiver?.text}.${name}`);
    } else if (keyword === "func") add("func", [second ?? ""], statement);
    else if (keyword === "const" || keyword === "var" || keyword === "type" || keyword === "import") {
      const specs = second === "(" ? statementsOf(statement.slice(2, -1), 1) : [statement.slice(1)];
      const has = (spec: Token[], wanted: string) => spec.some(({ text }) => text === wanted);
      // The value of such a constant depends on the others in its group.
      const isCounted = keyword === "const" && specs.some((spec) => has(spec, "iota") || !has(spec, "="));
      if (isCounted) add(keyword, specs.flatMap(namesIn), statement, specs[0]?.[0]?.text);
      else if (keyword === "import")
        for (const spec of specs) add(keyword, [spec.map(({ text }) => text).join(" ")], spec);
      else for (const spec of specs) add(keyword, namesIn(spec), spec);
    } else for (const token of statement) header.push(token);
  }
  // With cgo, comments are code.
  if (seen.has('import "C"')) header.push({ text: source, line: 0, depth: 0 });
  add("header", [], header, "of the file");
  return declarations;
}

/** `a, b = 1, 2` declares both. */
function namesIn(spec: Token[]): string[] {
  const names = [spec[0]?.text ?? ""];
  for (let i = 1; spec[i]?.text === ","; i += 2) names.push(spec[i + 1]?.text ?? "");
  return names;
}
