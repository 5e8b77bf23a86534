// The command that runs one case again, with the flags of this run.

import { sensitiveName } from "../record/secret-forms.ts";
import { parseGitUrl } from "../suites/git-url.ts";
import { displayUrl } from "../util/download.ts";
import { shellJoin } from "../util/shell.ts";
import { type Argument, splitPairs } from "./arguments.ts";
import { standsInForChainsaw, standsInForKuttl } from "./exit.ts";

// A rerun chooses its one case by name, runs it once, and must not write over this run's results.
const dropped = new Set([
  "--test",
  "--record",
  "--report",
  "--report-name",
  "--report-granularity",
  "--last-failed",
  "--watch",
  "--repeat",
  "--exclude",
  "--select",
  "--affected",
  "--shard",
  "--test-dir",
  "--selector",
  "--include-test-regex",
  "--exclude-test-regex",
  "--shard-index",
  "--shard-count",
  "--repeat-count",
  "--report-format",
  "--report-path",
]);

export function rerunCommand(command: string, given: Argument[], operands: string[], more: string[] = []): string {
  const flags = given.flatMap(({ option, words }) => {
    if (!option || dropped.has(option.long ?? "")) return [];
    const { long = "" } = option;
    if (["--kube-token", "--kube-password"].includes(long)) return [long, "***"];
    if (["--kube-server", "--kube-proxy-url"].includes(long)) return [long, displayUrl(words[1] ?? "")];
    return ["--template-var", "--set", "--set-string"].includes(long) ? [long, withoutSecrets(words[1] ?? "")] : words;
  });
  const safe = operands.map(
    (word) => parseGitUrl(word)?.display ?? (word.includes("://") ? displayUrl(word) : word.replace(/^-/, "./-")),
  );
  const program = standsInForKuttl ? ["kubectl", "kuttl"] : [standsInForChainsaw ? "chainsaw" : "seatrial"];
  return shellJoin([...program, command, ...safe, ...flags, ...more]);
}

function withoutSecrets(text: string): string {
  const pairs = splitPairs(text);
  if (!pairs) return sensitiveName.test(text) ? "***" : text;
  if (!pairs.some(([name]) => sensitiveName.test(name))) return text;
  return pairs.map(([name, value]) => `${name}=${sensitiveName.test(name) ? "***" : value}`).join(",");
}
