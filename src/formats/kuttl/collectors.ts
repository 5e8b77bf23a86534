// Collectors are commands that run after a failed wait. They never change a verdict.

import type { JsonPath } from "../../data/json.ts";
import type { Operation } from "../../plan/plan.ts";
import type { Source } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import { toPlainCommand } from "./commands.ts";
import type { CaseReader } from "./reading.ts";
import type { CollectorFields } from "./schema.ts";
import { defaultTimeout } from "./timeouts.ts";

const fieldsOfType = new Map<string, (keyof CollectorFields)[]>([
  ["pod", ["pod", "selector", "namespace", "container"]],
  ["events", ["pod", "namespace"]],
  ["command", ["command"]],
]);

export function toCollectors(
  list: CollectorFields[] | undefined,
  at: (...path: JsonPath) => Source | undefined,
  { directory, settings, warn }: CaseReader,
): Operation[] {
  return (list ?? []).flatMap((fields, i) => {
    const source = at("collectors", i) ?? { file: directory };
    const type = fields.type?.toLowerCase() || (fields.command ? "command" : "pod");
    const fault = faultOf(type, fields);
    if (fault) {
      warn(`this collector is skipped: ${fault}`, source);
      return [];
    }
    const command = toPlainCommand({ command: commandLine(type, fields) }, source, directory);
    const timeoutMs = defaultTimeout(settings.fields);
    return { type: "command", source, command, timeoutMs, anyExit: true, onFailure: "ignore" };
  });
}

function faultOf(type: string, fields: CollectorFields): string | undefined {
  const allowed = fieldsOfType.get(type);
  if (!allowed) return `there is no type "${type}"${didYouMean(type, fieldsOfType.keys())}`;
  const stray = [...fieldsOfType.values()].flat().find((field) => fields[field] && !allowed.includes(field));
  if (stray) return `one of type ${type} cannot have a ${stray}`;
  if (type === "pod" && !fields.pod && !fields.selector) return "it needs a pod or a selector";
  return type === "command" && !fields.command ? "it needs a command" : undefined;
}

function commandLine(type: string, { pod, selector, namespace, container, tail, command }: CollectorFields): string {
  if (type === "command") return command ?? "";
  // Each field stays one word, and its variables are still expanded.
  const word = (text: string) => (/^[\w$=,./{}-]+$/.test(text) ? text : `"${text.replace(/["\\]/g, "\\$&")}"`);
  const place = [pod && word(pod), selector && `-l ${word(selector)}`, `-n ${word(namespace || "$NAMESPACE")}`];
  const words =
    type === "events"
      ? ["kubectl get events", ...place]
      : [
          "kubectl logs --prefix",
          ...place,
          container ? `-c ${word(container)}` : "--all-containers",
          `--tail=${tail || (selector ? 10 : -1)}`,
        ];
  return words.filter(Boolean).join(" ");
}
