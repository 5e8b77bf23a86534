import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseAddress } from "../../console/definition/address.ts";
import { parseLabels } from "../../data/selector.ts";
import type { ConsoleTarget } from "../../plan/dialogue.ts";
import { UserError } from "../../util/errors.ts";
import { asEntries, asFields, asFlag, asItems, asNumber, asText, mustBe } from "./nodes.ts";
import type { YamlNode } from "./tree.ts";

const podFields = ["namespace", "container", "command", "attach"] as const;

/** The field that names each kind of target, and those that may go with it. */
const kinds = {
  telnet: [],
  tcp: ["endr"],
  serial: ["baud", "endr"],
  ssh: ["identity", "passwordEnv", "knownHosts", "hostKey", "command"],
  pod: podFields,
  selector: podFields,
  command: [],
} as const;

export function readTarget(node: YamlNode, file: string): ConsoleTarget {
  const names = Object.keys(kinds) as (keyof typeof kinds)[];
  const entries = asEntries(node, "target");
  const kind = names.find((name) => entries.has(name));
  const main = kind && entries.get(kind)?.value;
  if (!kind || !main) throw new UserError(`the target needs one of ${names.join(", ")}`, node.source);
  const fields = asFields(node, `a target with ${kind}`, [kind, ...kinds[kind]]);
  const read = <T>(name: keyof typeof fields, as: (node: YamlNode, name: string) => T) => {
    const field = fields[name];
    return field && as(field, name);
  };
  const path = (field: YamlNode, name: string) => {
    const text = asText(field, name);
    return text.startsWith("~/") ? join(homedir(), text.slice(2)) : resolve(dirname(file), text);
  };
  const command = read("command", wordsOf);
  const endr = read("endr", asFlag);
  if (kind === "command") {
    const [program = "", ...args] = wordsOf(main, kind);
    return { type: "program", command: [program.includes("/") ? resolve(dirname(file), program) : program, ...args] };
  }
  if (kind === "serial") {
    const isRate = (number: number) => Number.isInteger(number) && number > 0;
    const baud = read("baud", (field) => asNumber(field, "baud", "a whole number", isRate));
    return { type: "serial", path: path(main, kind), baud, endr };
  }
  if (kind === "pod" || kind === "selector") {
    const attaches = read("attach", asFlag) ?? false;
    if (attaches === (command !== undefined)) {
      throw new UserError("a pod target needs either a command to run, or attach: true", node.source);
    }
    const chosen = kind === "pod" ? { name: asText(main, kind) } : { labels: labelsOf(main) };
    const place = { namespace: read("namespace", asText), container: read("container", asText) };
    return { type: "pod", ...chosen, ...place, command };
  }
  const address = parseAddress(asText(main, kind));
  if (kind === "ssh") {
    if (!address) throw mustBe(main, kind, "[user@]host[:port]");
    const files = { identity: read("identity", path), knownHosts: read("knownHosts", path) };
    const texts = { passwordEnv: read("passwordEnv", asText), hostKey: read("hostKey", asText) };
    return { type: "ssh", ...address, ...files, ...texts, command };
  }
  const port = address?.port ?? (kind === "telnet" ? 23 : undefined);
  if (!address || address.user !== undefined || port === undefined) throw mustBe(main, kind, "host:port");
  return kind === "tcp" ? { type: kind, host: address.host, port, endr } : { type: kind, host: address.host, port };
}

function wordsOf(node: YamlNode, name: string): string[] {
  const words = asItems(node, name).map((item) => (item.kind === "scalar" ? item.text : asText(item, "an argument")));
  if (!words[0]) throw new UserError(`${name} must name a program`, node.source);
  return words;
}

function labelsOf(node: YamlNode): Record<string, string> {
  const pairs = node.kind === "map" ? [...node.entries].map(([key, { value }]) => `${key}=${asText(value, key)}`) : [];
  const labels = parseLabels(node.kind === "scalar" ? node.text : pairs.join(","));
  if (!labels) throw mustBe(node, "selector", "labels, such as {app: db} or app=db");
  return labels;
}
