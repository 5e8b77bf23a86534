// A file may have keys of its own, for notes and anchors. One that holds a part of the test would lose that part.
import { UserError } from "../../util/errors.ts";
import { likelySpelling } from "../../util/spelling.ts";
import { isEmpty, refuseRepeats } from "./nodes.ts";
import { optionNames } from "./options.ts";
import type { MapNode, YamlEntry, YamlNode } from "./tree.ts";

const overwatchers = ["info", "markers", "prompts", "triggers", "actions", "initconfig", "test", "options"];
const sections = [...overwatchers, "patterns", "values", "secrets", "target"];
const noteKey = /^(x-.*|name|title|description|purpose|notes?|comments?|authors?|owners?|version|tags|text)$/i;

/** Other words for a section. */
const synonyms: [RegExp, string][] = [
  [/^(steps|checks?|expect|assert|verify|test[\d_ -])/i, "test"],
  [/^(forbid|errors?$|fail|reject|states$)/i, "markers"],
  [/^regex/i, "patterns"],
  [/^(setup|init|config$|config_seq)/i, "initconfig"],
  [/^(passwords?|credentials)$/i, "secrets"],
];

export function checkSections(root: MapNode): void {
  refuseRepeats(root, (key) => sections.includes(key));
  const stepNames = new Set([...keysOf(root, "actions"), ...textsOf(root, "markers", "patterns")]);
  let above: YamlEntry | undefined;
  for (const [name, entry] of root.entries) {
    const { key, value } = entry;
    const isSection = sections.includes(name);
    const fix =
      isSection || noteKey.test(name) || isAnchorHome(value) ? undefined : fixFor(entry, above, root, stepNames);
    if (fix) throw new UserError(`a dialogue has no section "${name}"; ${fix}`, key.source);
    if (isSection) refuseNestedSections(name, value, root);
    above = entry;
  }
}

function fixFor(
  { key, value }: YamlEntry,
  above: YamlEntry | undefined,
  root: MapNode,
  stepNames: Set<string>,
): string | undefined {
  if (isEmpty(value)) return undefined;
  const meant = likelySpelling(key.text, sections) ?? synonyms.find(([words]) => words.test(key.text))?.[1];
  if (meant) return root.entries.has(meant) ? `move what it holds to "${meant}"` : `did you mean "${meant}"?`;
  if (likelySpelling(key.text, optionNames)) return 'move it under "options"';
  if (above && hasSlippedOut(value, above)) return `indent it under "${above.key.text}", or move a note under "info"`;
  const isStep = (node: YamlNode) => node.kind === "scalar" && stepNames.has(node.text);
  if (value.kind === "list" && value.items.some(isStep)) return 'move its steps to "test"';
  const inner =
    value.kind === "map" ? [...value.entries].find(([name, one]) => holdsSection(name, one.value)) : undefined;
  return inner && `move "${inner[0]}" to the top level`;
}

/** Whether the value has the shape of an entry of the indented section above it. */
function hasSlippedOut(value: YamlNode, { key, value: section }: YamlEntry): boolean {
  if (section.source.line === key.source.line && !(section.kind === "scalar" && isEmpty(section))) return false;
  if (["markers", "patterns", "secrets"].includes(key.text) && value.kind === "scalar") return !/\s/.test(value.text);
  return key.text === "triggers" && value.kind === "list";
}

/** A section that is indented too far becomes an entry of the one above it. */
function refuseNestedSections(parent: string, node: YamlNode, root: MapNode): void {
  if (node.kind !== "map" || !["info", "actions", "options"].includes(parent)) return;
  for (const [name, { key, value }] of node.entries) {
    if (!holdsSection(name, value) || value.isAliased || name === "info") continue;
    // Sections other than `options` may have an action or a note of that name.
    if (parent !== "options" && (root.entries.has(name) || isStepOf(root, name))) continue;
    throw new UserError(`the section "${name}" is inside "${parent}"; move it to the top level`, key.source);
  }
}

const holdsSection = (name: string, value: YamlNode) =>
  sections.includes(name) && value.kind !== "scalar" && !isEmpty(value);

function childrenOf(node: YamlNode | undefined): YamlNode[] {
  if (node?.kind === "map") return [...node.entries.values()].map(({ value }) => value);
  return node?.kind === "list" ? node.items : [];
}

const isAnchorHome = (node: YamlNode): boolean => !!node.isAliased || childrenOf(node).some(isAnchorHome);
const textsIn = (node: YamlNode | undefined): string[] =>
  node?.kind === "scalar" ? [node.text] : childrenOf(node).flatMap(textsIn);
const textsOf = (root: MapNode, ...names: string[]) => names.flatMap((name) => textsIn(root.entries.get(name)?.value));
const isStepOf = (root: MapNode, name: string) => textsOf(root, "initconfig", "test").includes(name);

function keysOf(root: MapNode, name: string): string[] {
  const section = root.entries.get(name)?.value;
  return section?.kind === "map" ? [...section.entries.keys()] : [];
}
