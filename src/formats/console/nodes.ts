// Reads a YAML node as the expected type, or says what is wrong with it.
import { UserError } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import type { MapNode, YamlNode } from "./tree.ts";

export function isEmpty(node: YamlNode | undefined): boolean {
  if (node?.kind === "scalar") return node.value === null;
  return node === undefined || (node.kind === "list" ? node.items.length : node.entries.size) === 0;
}

export function mustBe(node: YamlNode, name: string, kind: string): UserError {
  const found = node.kind !== "scalar" ? `a ${node.kind}` : node.value === null ? "empty" : JSON.stringify(node.text);
  return new UserError(`${name} must be ${kind}, not ${found}`, node.source);
}

export function asEntries(node: YamlNode | undefined, name: string): MapNode["entries"] {
  if (node?.kind === "map") {
    refuseRepeats(node);
    return node.entries;
  }
  if (!node || isEmpty(node)) return new Map();
  throw mustBe(node, name, "a map");
}

/** A key that is written twice loses its first value, unless the two are the same. */
export function refuseRepeats({ repeats }: MapNode, matters = (_key: string) => true): void {
  for (const [first, { key, value }] of repeats) {
    if (!matters(key.text) || printNode(first.value) === printNode(value)) continue;
    const fault = `the key ${JSON.stringify(key.text)} is also on line ${first.key.source.line}`;
    throw new UserError(`${fault}, and only one would count; join the two, or rename one`, key.source);
  }
}

export function asItems(node: YamlNode | undefined, name: string): YamlNode[] {
  if (node?.kind === "list") return node.items;
  if (!node || isEmpty(node)) return [];
  // The text may be a password.
  throw new UserError(`${name} must be a list, such as [one, two]`, node.source);
}

/** As written. */
export function asText(node: YamlNode, name: string): string {
  if (node.kind !== "scalar" || node.text === "") throw mustBe(node, name, "text");
  return node.text;
}

export function asFlag(node: YamlNode, name: string): boolean {
  if (node.kind !== "scalar" || typeof node.value !== "boolean") throw mustBe(node, name, "true or false");
  return node.value;
}

export function asNumber(node: YamlNode, name: string, kind: string, fits: (number: number) => boolean): number {
  const value = node.kind === "scalar" ? node.value : undefined;
  if ((typeof value === "number" || typeof value === "bigint") && fits(Number(value))) return Number(value);
  throw mustBe(node, name, kind);
}

/** Refuses other keys. */
export function asFields<Key extends string>(
  node: YamlNode,
  name: string,
  keys: readonly Key[],
): { [K in Key]?: YamlNode } {
  const fields: { [K in Key]?: YamlNode } = {};
  for (const [text, { key, value }] of asEntries(node, name)) {
    const known = keys.find((one) => one === text);
    if (known) fields[known] = value;
    else {
      const hint = didYouMean(text, keys) || `; it takes ${keys.join(", ")}`;
      throw new UserError(`${name} has no field "${text}"${hint}`, key.source);
    }
  }
  return fields;
}

export function printNode(node: YamlNode): string {
  if (node.kind === "scalar") return node.text;
  if (node.kind === "list") return `[${node.items.map(printNode).join(", ")}]`;
  return `{${[...node.entries].map(([key, { value }]) => `${key}: ${printNode(value)}`).join(", ")}}`;
}
