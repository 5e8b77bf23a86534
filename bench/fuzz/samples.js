// What the fuzzer starts from: the texts in our tests, manual and examples, and the words in the code under test.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import ts from "typescript";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** The texts of a file, or of the files under a folder whose names match. */
export function filesAt(path, pattern = /./) {
  const whole = join(root, path);
  const names = statSync(whole).isFile() ? [""] : readdirSync(whole, { recursive: true }).sort();
  return names
    .map((name) => join(whole, name))
    .filter((file) => pattern.test(file) && statSync(file).isFile())
    .map((file) => readFileSync(file, "utf8"));
}

function gather(paths, textOf) {
  const found = new Set();
  const visit = (node) => {
    const text = textOf(node);
    if (text) found.add(text);
    ts.forEachChild(node, visit);
  };
  for (const code of paths.flatMap((path) => filesAt(path, /\.[jt]s$/)))
    visit(ts.createSourceFile("code.ts", code, ts.ScriptTarget.Latest, true));
  return [...found];
}

const literal = (node) => ts.isStringLiteralLike(node) && !ts.isImportDeclaration(node.parent) && node.text;
const key = (node) => ts.isObjectLiteralExpression(node.parent ?? node) && node.name?.text;

export const literalsIn = (...paths) => gather(paths, literal);
export const keysIn = (...paths) => gather(paths, key);
export const wordsOf = (paths) =>
  gather(paths, (node) => literal(node) || key(node)).filter((word) => word.length < 32);

/** Objects that are written out in tests with nothing but literals, as JSON. */
export function objectsIn(...paths) {
  const isPlain = (node) =>
    ts.isObjectLiteralExpression(node)
      ? node.properties.every(
          (one) => ts.isPropertyAssignment(one) && !ts.isComputedPropertyName(one.name) && isPlain(one.initializer),
        )
      : ts.isArrayLiteralExpression(node)
        ? node.elements.every(isPlain)
        : ts.isStringLiteralLike(node) || /^(true|false|null|-?[\d_.]+)$/.test(node.getText());
  const asJson = (node) => JSON.stringify(new Function(`return ${node.getText()}`)());
  return gather(paths, (node) => ts.isObjectLiteralExpression(node) && isPlain(node) && asJson(node));
}

export const blocksIn = (...pages) =>
  pages.flatMap((page) =>
    [...filesAt(`docs/${page}.md`)[0].matchAll(/^```yaml\n(.*?)^```/gms)].map(([, block]) => block),
  );
