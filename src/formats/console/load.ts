// overwatcher's test files, with our additions to them.

import { basename, extname } from "node:path";
import { advise } from "../../console/definition/advice.ts";
import { compileDialogue, type StepSpec, withOptions } from "../../console/definition/compile.ts";
import { patternMarker, textMarker } from "../../console/definition/markers.ts";
import { everyStep, isModifier } from "../../console/definition/steps.ts";
import type { Dialogue, DialogueOptions } from "../../plan/dialogue.ts";
import { attempt, UserError, type Warn } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import { readText } from "../../util/text.ts";
import { asEntries, asItems, asText, printNode } from "./nodes.ts";
import { checkSleepRange, readOptions } from "./options.ts";
import { checkSections } from "./sections.ts";
import { readTarget } from "./target.ts";
import { readTree, type YamlNode } from "./tree.ts";
import { readDialogueValues } from "./values.ts";

const revision = "20181012";
const revisionKey = "overwatcher revision required";

/** Goes by the keys alone, so that a dialogue with a mistake in it is still known for one. */
export function isDialogueFile(file: string): boolean {
  if (/\.console\.ya?ml$/i.test(file)) return true;
  const text = attempt(() => readText(file)) ?? "";
  const hasKey = (keys: string) => new RegExp(`(?:^|[{,])[ \\t]*["']?(?:${keys})["']?[ \\t]*:`, "m").test(text);
  return hasKey("markers|patterns|initconfig") && hasKey("test|prompts") && !/^["']?apiVersion\b/m.test(text);
}

/** `overrides` beat the file's options. */
export function loadDialogue(
  file: string,
  warn: Warn,
  overrides: Partial<DialogueOptions> = {},
  text?: string,
): Dialogue {
  const root = readTree(file, text);
  if (root?.kind !== "map") {
    throw new UserError("a dialogue must be a map, with keys such as markers and test", root?.source ?? { file });
  }
  const section = (name: string) => root.entries.get(name)?.value;
  checkSections(root);
  const option = (name: string) => asEntries(section("options"), "options").get(name)?.value;
  const [name, target] = [option("name"), section("target")];
  const lists = (key: string) =>
    new Map(
      [...asEntries(section(key), key)].map(([label, entry]) => {
        const value = readItems(asItems(entry.value, `"${label}"`), commandOf);
        return [label, { value, source: entry.key.source }];
      }),
    );
  const sequence = (key: string) => readItems(asItems(section(key), key), (node) => asText(node, "a step"));
  const markers = readMarkers(section("markers"), "markers", textMarker);
  const configMarkers = readMarkers(option("markers_cfg"), "markers_cfg", textMarker)
    .filter(({ text }) => !markers.some((marker) => marker.text === text))
    .map((marker) => ({ ...marker, configOnly: true }));
  const questions = [...asEntries(option("user_inp"), "user_inp")];
  const dialogue = compileDialogue({
    name: name ? asText(name, "name") : basename(file, extname(file)),
    source: { file },
    info: readInfo(section("info")),
    markers: [...configMarkers, ...markers, ...readMarkers(section("patterns"), "patterns", patternMarker)],
    prompts: asItems(section("prompts"), "prompts").map((node) => ({
      value: asText(node, "a prompt"),
      source: node.source,
    })),
    triggers: lists("triggers"),
    actions: lists("actions"),
    questions: new Map(questions.map(([label, { value }]) => [label, printNode(value)])),
    customModifiers: new Map(),
    values: readDialogueValues(section("values"), section("secrets")),
    config: sequence("initconfig"),
    test: sequence("test"),
    options: withOptions(readOptions(section("options"), warn), overrides),
    target: target && readTarget(target, file),
  });
  if (everyStep(dialogue).some((step) => isModifier(step, "SLEEP_RANDOM"))) {
    checkSleepRange(dialogue.options, section("options"));
  }
  // A file that names its target was not written for overwatcher, and needs no header.
  if (section("info") || !target) checkHeader(dialogue.info, root.entries.get("info")?.key.source ?? { file }, warn);
  advise(dialogue, warn);
  return dialogue;
}

function readMarkers(node: YamlNode | undefined, name: string, make: typeof textMarker) {
  return [...asEntries(node, name)].map(([text, { key, value }]) =>
    make(asText(value, `the label of ${JSON.stringify(text)}`), text, key.source),
  );
}

/** Versions are listed newest first, and only that one is logged. A key may repeat, since no check is lost. */
function readInfo(node: YamlNode | undefined): Map<string, string> {
  return new Map(
    [...(node?.kind === "map" ? node.entries : asEntries(node, "info"))].map(([key, { value }]) => {
      const shown = key === "version" && value.kind === "list" ? value.items[0] : value;
      return [key, shown ? printNode(shown) : ""];
    }),
  );
}

function checkHeader(info: Map<string, string>, source: Dialogue["source"], warn: Warn): void {
  const required = info.get(revisionKey);
  if (!info.get("version")) warn("info has no version, so the log cannot say which one ran", source);
  if (required === undefined) warn(`info has no "${revisionKey}"; the current revision is ${revision}`, source);
  else if (required !== revision) {
    warn(`revision mismatch: the test was written for ${required}, and runs as ${revision}; check it`, source);
  }
}

function readItems(nodes: YamlNode[], read: (node: YamlNode) => string): StepSpec[] {
  return nodes.map((node) => {
    const { source } = node;
    if (node.kind === "scalar") return { text: read(node), source };
    if (node.kind === "list")
      throw new UserError('a list cannot be an item here; quote text that starts with "["', source);
    const [[type, entry] = []] = node.entries;
    if (node.entries.size !== 1 || (type !== "shuffle" && type !== "choose")) {
      const hint = didYouMean(type ?? "", ["shuffle", "choose"]) || '; quote text that holds ": " or braces';
      throw new UserError(`a map here must be {shuffle: […]} or {choose: […]}${hint}`, source);
    }
    const groups = asItems(entry?.value, type).map((one) => readItems(one.kind === "list" ? one.items : [one], read));
    return { type, groups, source };
  });
}

/** As written: `yes` is not True, nor `010` 8. */
function commandOf(node: YamlNode): string {
  if (node.kind === "scalar" && node.text === "" && node.value === null) {
    throw new UserError(
      'this command is empty; write "" for a bare Enter, and quote text that starts with "#"',
      node.source,
    );
  }
  return printNode(node);
}
