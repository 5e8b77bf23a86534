import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseAddress } from "../../console/definition/address.ts";
import { parseLabels } from "../../data/selector.ts";
import type { ConsoleTarget } from "../../plan/dialogue.ts";
import { UserError } from "../../util/errors.ts";
import { entriesOf, fieldsOf, flagOf, itemsOf, mustBe, numberOf, textOf } from "./nodes.ts";
import type { Node } from "./tree.ts";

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

export function readTarget(node: Node, file: string): ConsoleTarget {
  const names = Object.keys(kinds) as (keyof typeof kinds)[];
  const entries = entriesOf(node, "target");
  const kind = names.find((name) => entries.has(name));
  const main = kind && entries.get(kind)?.value;
  if (!kind || !main) throw new UserError(`the target needs one of ${names.join(", ")}`, node.source);
  const fields = fieldsOf(node, `a target with ${kind}`, [kind, ...kinds[kind]]);
  const read = <T>(name: keyof typeof fields, as: (node: Node, name: string) => T) => {
    const field = fields[name];
    return field && as(field, name);
  };
  const path = (field: Node, name: string) => {
    const text = textOf(field, name);
    return text.startsWith("~/") ? join(homedir(), text.slice(2)) : resolve(dirname(file), text);
  };
  const command = read("command", wordsOf);
  const endr = read("endr", flagOf);
  if (kind === "command") {
    const [program = "", ...args] = wordsOf(main, kind);
    return { type: "program", command: [program.includes("/") ? resolve(dirname(file), program) : program, ...args] };
  }
  if (kind === "serial") {
    const baud = read("baud", (field) =>
      numberOf(field, "baud", "a whole number", (n) => Number.isInteger(n) && n > 0),
    );
    return { type: "serial", path: path(main, kind), baud, endr };
  }
  if (kind === "pod" || kind === "selector") {
    const attaches = read("attach", flagOf) ?? false;
    if (attaches === (command !== undefined)) {
      throw new UserError("a pod target needs either a command to run, or attach: true", node.source);
    }
    const chosen = kind === "pod" ? { name: textOf(main, kind) } : { labels: labelsOf(main) };
    return {
      type: "pod",
      ...chosen,
      namespace: read("namespace", textOf),
      container: read("container", textOf),
      command,
    };
  }
  const address = parseAddress(textOf(main, kind));
  if (kind === "ssh") {
    if (!address) throw mustBe(main, kind, "[user@]host[:port]");
    const files = { identity: read("identity", path), knownHosts: read("knownHosts", path) };
    const texts = { passwordEnv: read("passwordEnv", textOf), hostKey: read("hostKey", textOf) };
    return { type: "ssh", ...address, ...files, ...texts, command };
  }
  const port = address?.port ?? (kind === "telnet" ? 23 : undefined);
  if (!address || address.user !== undefined || port === undefined) throw mustBe(main, kind, "host:port");
  return kind === "tcp" ? { type: kind, host: address.host, port, endr } : { type: kind, host: address.host, port };
}

function wordsOf(node: Node, name: string): string[] {
  const words = itemsOf(node, name).map((item) => (item.kind === "scalar" ? item.text : textOf(item, "an argument")));
  if (!words[0]) throw new UserError(`${name} must name a program`, node.source);
  return words;
}

function labelsOf(node: Node): Record<string, string> {
  const pairs = node.kind === "map" ? [...node.entries].map(([key, { value }]) => `${key}=${textOf(value, key)}`) : [];
  const labels = parseLabels(node.kind === "scalar" ? node.text : pairs.join(","));
  if (!labels) throw mustBe(node, "selector", "labels, such as {app: db} or app=db");
  return labels;
}
