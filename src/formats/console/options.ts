import { isPort } from "../../console/definition/address.ts";
import type { DialogueOptions } from "../../plan/dialogue.ts";
import { parseDuration } from "../../util/duration.ts";
import { UserError, type Warn } from "../../util/errors.ts";
import { likelySpelling } from "../../util/spelling.ts";
import { asEntries, asFlag, asNumber, asText } from "./nodes.ts";
import type { YamlNode } from "./tree.ts";

function duration(node: YamlNode, name: string): number {
  const ms = node.kind === "scalar" && typeof node.value === "string" ? parseDuration(node.value) : undefined;
  const kind = "a number of seconds, or a duration such as 250ms";
  return ms ?? 1000 * asNumber(node, name, kind, (seconds) => seconds >= 0 && Number.isFinite(seconds));
}

const wholeNumber = (node: YamlNode, name: string, min: number) =>
  asNumber(node, name, `a whole number from ${min}`, (number) => Number.isInteger(number) && number >= min);

const readers: Record<string, (node: YamlNode, name: string) => Partial<DialogueOptions>> = {
  timeout: (node, name) => ({ timeoutMs: duration(node, name) || Infinity }),
  test_max_timeouts: (node, name) => ({ retries: wholeNumber(node, name, 0) }),
  strictStates: (node, name) => ({ strictStates: asFlag(node, name) }),
  // `loops` is read later, so it overrides this.
  infiniteTest: (node, name) => ({ loops: asFlag(node, name) ? Infinity : 1 }),
  loops: (node, name) => ({ loops: wholeNumber(node, name, 1) }),
  sleep_min: (node, name) => ({ sleepMinMs: duration(node, name) }),
  sleep_max: (node, name) => ({ sleepMaxMs: duration(node, name) }),
  sleep_sockWait: (node, name) => ({ reconnectWaitMs: duration(node, name) }),
  sleep_noPrWait: (node, name) => ({ noPromptWaitMs: duration(node, name) }),
  largeCommand: (node, name) => ({ largeCommand: wholeNumber(node, name, 0) }),
  quietTime: (node, name) => ({ quietMs: duration(node, name) }),
  wakeTime: (node, name) => ({ wakeMs: duration(node, name) }),
  charDelay: (node, name) => ({ characterDelayMs: duration(node, name) }),
  randomChance: (node, name) => ({ randomChance: asNumber(node, name, "from 0 to 1", (p) => p >= 0 && p <= 1) }),
  reconnect: (node, name) => ({ reconnect: asFlag(node, name) }),
  strict: () => ({}),
  seed: (node, name) => ({ seed: asText(node, name) }),
  server: (node, name) => ({ server: asText(node, name) }),
  port: (node, name) => ({ port: asNumber(node, name, "a port from 1 to 65535", isPort) }),
};

/** Options that are parts of the dialogue, and read with the rest of it. */
const readElsewhere = ["name", "markers_cfg", "user_inp"];

export const optionNames = [...Object.keys(readers), ...readElsewhere];

/** Other words for an option, and our own names for it in code and flags. */
const synonyms: [RegExp, string][] = [
  [/^(repeat|iteration|count|runs|times$|loop|testloop)/, "loops"],
  [/^(infinite|endless|forever)/, "infiniteTest"],
  [/^(retr(y|ies)|maxtimeouts)/, "test_max_timeouts"],
  [/timeout|^deadline/, "timeout"],
  [/^(host|address|ip$)/, "server"],
  [/^quiet/, "quietTime"],
];
// overwatcher sets any option as an attribute, so these would change its test.
const attributes = /^(opt_|mod_|(test|config)_seq$|telnetTest$|sendendr$)/;

/** The option that a word, which is not one, was meant to be. */
function optionMeant(name: string): string | undefined {
  const bare = name.toLowerCase().replace(/[\s_-]/g, "");
  return likelySpelling(name, optionNames) ?? synonyms.find(([words]) => words.test(bare))?.[1];
}

export function readOptions(node: YamlNode | undefined, warn: Warn): Partial<DialogueOptions> {
  const entries = asEntries(node, "options");
  for (const [name, { key, value }] of entries) {
    if (optionNames.includes(name)) continue;
    const [fault, meant] = [`there is no option "${name}"`, optionMeant(name)];
    if (meant) throw new UserError(`${fault}; did you mean "${meant}"?`, key.source);
    if (value.kind !== "scalar" || attributes.test(name)) throw new UserError(`${fault}; remove it`, key.source);
    warn(`${fault}, so it is ignored`, key.source);
  }
  const options: Partial<DialogueOptions> = {};
  for (const [name, read] of Object.entries(readers)) {
    const value = entries.get(name)?.value;
    if (value) Object.assign(options, read(value, name));
  }
  return options;
}

export function checkSleepRange({ sleepMinMs, sleepMaxMs }: DialogueOptions, node: YamlNode | undefined): void {
  if (sleepMinMs <= sleepMaxMs) return;
  const entries = asEntries(node, "options");
  const { source } = (entries.get("sleep_max") ?? entries.get("sleep_min"))?.key ?? {};
  throw new UserError(`sleep_min, ${sleepMinMs / 1000} s, is more than sleep_max, ${sleepMaxMs / 1000} s`, source);
}
