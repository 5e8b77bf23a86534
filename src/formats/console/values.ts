import type { Value } from "../../plan/dialogue.ts";
import { UserError } from "../../util/errors.ts";
import { asEntries, asFields, asFlag, asText } from "./nodes.ts";
import type { YamlNode } from "./tree.ts";

/** `secrets` may also be a plain list of texts to hide, which lets an old file keep its commands as they are. */
export function readDialogueValues(values: YamlNode | undefined, secrets: YamlNode | undefined): Map<string, Value> {
  const all = new Map<string, Value>();
  const listed = secrets?.kind === "list" ? secrets.items : undefined;
  for (const [i, item] of listed?.entries() ?? []) all.set(`#${i + 1}`, readValue(item, "a secret", true));
  const sections = { values, secrets: listed ? undefined : secrets };
  for (const [section, node] of Object.entries(sections)) {
    // The usual error message would quote the secret.
    if (node?.kind === "scalar" && node.value !== null) throw new UserError(`${section} must be a map`, node.source);
    for (const [name, { key, value }] of asEntries(node, section)) {
      if (!/^[A-Za-z_]\w*$/.test(name)) {
        throw new UserError(`a value's name must be a valid variable name, unlike "${name}"`, key.source);
      }
      if (all.has(name)) throw new UserError(`"${name}" names both a value and a secret`, key.source);
      all.set(name, readValue(value, name, section === "secrets"));
    }
  }
  return all;
}

function readValue(node: YamlNode, name: string, isSecret: boolean): Value {
  const common = { secret: isSecret, source: node.source };
  if (node.kind !== "map") return { from: "text", text: asText(node, name), ...common };
  const { env, secret, key, capture } = asFields(node, name, ["env", "secret", "key", "capture"]);
  const { size } = node.entries;
  if (env && size === 1) return { from: "env", variable: asText(env, "env"), ...common };
  if (capture && size === 1 && asFlag(capture, "capture")) return { from: "capture", ...common };
  if (secret && key && size === 2) {
    return { from: "kubernetes", name: asText(secret, "secret"), key: asText(key, "key"), ...common, secret: true };
  }
  const forms = "text, {env: VARIABLE}, {secret: NAME, key: KEY} or {capture: true}";
  throw new UserError(`${name} must be ${forms}`, node.source);
}
