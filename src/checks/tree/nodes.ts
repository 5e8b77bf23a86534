// An assertion tree, compiled. Each key and each string is read for `~name.` before it and `->name` after it, and
// then for an escape or an expression.

import { isMap, type Json, type JsonPath } from "../../data/json.ts";
import { withIntegers } from "../../languages/jmespath/json.ts";
import type { JpValue } from "../../languages/jmespath/values.ts";
import { UserError } from "../../util/errors.ts";
import { Compilation, type Expression, unwrap } from "./expression.ts";

/** `path` leads to it in the file, where it is `written`. */
export type TreeNode = { path: JsonPath; written: Json } & (
  | { kind: "literal"; value: JpValue }
  | { kind: "expression"; expression: Expression }
  | { kind: "list"; items: TreeNode[] }
  | { kind: "map"; entries: TreeEntry[] }
);

export interface TreeEntry {
  /** A field's name, or an expression on the current value. */
  key: string | Expression;
  /** With `~`, the variable for the index or key, or "" for none. */
  each?: string;
  /** The variable after `->`. */
  binds?: string;
  node: TreeNode;
}

function splitMarks(written: string): { body: string; each?: string; binds?: string } {
  const [, each, rest = written] = /^~(\w*)\.([^\n]*)/.exec(written) ?? [];
  const arrow = /->[\t\n\f\r ]*(\w+)$/.exec(rest);
  if (!arrow) return { body: rest, each };
  // Of several lines, Chainsaw keeps the last that is not blank.
  const lines = rest.slice(0, arrow.index).split("\n");
  return { body: lines.findLast((line) => /[^\t\f\r ]/.test(line)) ?? lines[0] ?? "", each, binds: arrow[1] };
}

export class NodeCompiler extends Compilation {
  async node(written: Json, path: JsonPath = [], bound: string[] = []): Promise<TreeNode> {
    if (Array.isArray(written)) {
      const items: TreeNode[] = [];
      for (const [i, item] of written.entries()) items.push(await this.node(item, [...path, i], bound));
      return { kind: "list", items, path, written };
    }
    if (isMap(written)) return { kind: "map", entries: await this.#entries(written, path, bound), path, written };
    if (typeof written !== "string") return { kind: "literal", value: withIntegers(written), path, written };
    const { body, each, binds } = splitMarks(written);
    if (each !== undefined || binds !== undefined) {
      const mark = each === undefined ? `ends in "->${binds}"` : `starts with "~${each}."`;
      throw new UserError(
        `only a key may be marked, and this value ${mark}; for plain text, write \\text\\`,
        this.sourceOf(path),
      );
    }
    const value = await this.#textOrExpression(body, path, bound);
    if (typeof value === "string") return { kind: "literal", value, path, written };
    return { kind: "expression", expression: value, path, written };
  }

  async #entries(written: Record<string, Json>, parent: JsonPath, outer: string[]): Promise<TreeEntry[]> {
    const entries: TreeEntry[] = [];
    let bound = outer;
    for (const [name, value] of Object.entries(written)) {
      const path = [...parent, name];
      const { body, each, binds } = splitMarks(name);
      const key = await this.#textOrExpression(body, path, bound);
      if (binds) bound = [...bound, binds];
      entries.push({ key, each, binds, node: await this.node(value, path, each ? [...bound, each] : bound) });
    }
    return entries;
  }

  async #textOrExpression(written: string, path: JsonPath, bound: string[]): Promise<string | Expression> {
    const { text, language } = unwrap(written, this.compiler);
    return language ? this.compile(text, language, () => this.sourceOf(path), bound) : text;
  }
}
