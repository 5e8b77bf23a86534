// Bundles source files with a call to `reached` in each branch, which is all the coverage that the fuzzer needs.
import { symlinkSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { Rolldown } from "tsdown";
import ts from "typescript";
import { inlinePage } from "../../scripts/inline-page.js";
import { here } from "../support.js";

let branches = 0;

function instrument(code, file) {
  const insertions = [];
  const mark = () => `globalThis.reached(${branches++})`;
  const wrap = (node, before, after) => {
    insertions.push([node.getStart(), before]);
    ts.forEachChild(node, visit);
    insertions.push([node.end, after]);
  };
  const visit = (node) => {
    const { parent } = node;
    if (ts.isBlock(node)) {
      if (!ts.isConstructorDeclaration(parent)) insertions.push([node.getStart() + 1, `${mark()};`]);
    } else if (
      ts.isStatement(node) &&
      (ts.isIfStatement(parent) || parent.statements?.[0] === node) &&
      !ts.isSourceFile(parent)
    ) {
      if (ts.isIfStatement(parent)) return wrap(node, `{${mark()};`, "}");
      if (!ts.isBlock(parent)) insertions.push([node.getStart(), `${mark()};`]);
    } else if (isBranch(node, parent)) return wrap(node, `(${mark()},`, ")");
    ts.forEachChild(node, visit);
  };
  ts.forEachChild(ts.createSourceFile(file, code, ts.ScriptTarget.Latest, true), visit);
  const pieces = insertions.map(([at, text], i) => code.slice(insertions[i - 1]?.[0] ?? 0, at) + text);
  return pieces.join("") + code.slice(insertions.at(-1)?.[0] ?? 0);
}

function isBranch(node, parent) {
  if (ts.isConditionalExpression(parent)) return node === parent.whenTrue || node === parent.whenFalse;
  if (ts.isArrowFunction(parent)) return node === parent.body;
  return (
    ts.isBinaryExpression(parent) && node === parent.right && /^(&&|\|\||\?\?)$/.test(parent.operatorToken.getText())
  );
}

/** Takes paths under src, and gives the folder that has each of them as a .mjs file. */
export async function buildInstrumented(modules, scratch) {
  const dir = join(scratch, "modules");
  symlinkSync(here("../node_modules"), join(scratch, "node_modules"));
  await Rolldown.build({
    input: Object.fromEntries(
      ["util/errors", "data/problem", ...modules].map((path) => [path, here(`../src/${path}.ts`)]),
    ),
    platform: "node",
    external: (id) => !isAbsolute(id) && !/^(\.|\0|virtual:)/.test(id),
    plugins: [inlinePage(), { name: "instrument", transform: { filter: { id: /\.ts$/ }, handler: instrument } }],
    logLevel: "silent",
    output: { dir, entryFileNames: "[name].mjs", chunkFileNames: "[name]-[hash].mjs" },
  });
  return dir;
}
