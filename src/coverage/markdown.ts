// The whole of a run's coverage, as a Markdown file.

import type { GoCoverage, KindCoverage, RightsCoverage } from "../record/coverage.ts";
import type { RunState } from "../record/run-state.ts";
import { formatSource } from "../util/errors.ts";
import { capitalized, count } from "../util/words.ts";
import { packageFigures, statementFigures } from "./go/profile.ts";
import { grantsRights, hasWildcard } from "./rights.ts";
import { leastMarkers, leastRoles } from "./role.ts";
import { caveats, escalationNote, kindFigures, resourceName, rightsFigures } from "./summary.ts";

/** Names come from the user's CRDs and Roles, and must stay text. */
const plain = (text: string) => text.replace(/[\\`*_<>[\]|&]/g, "\\$&").replace(/\p{Cc}/gu, " ");
const code = (text: string) => (/[`|\p{Cc}]|^$/u.test(text) ? plain(JSON.stringify(text)) : `\`${text}\``);
const sentence = (text: string) => `${capitalized(text)}.`;

function fenced(language: string, text: string): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

function table(heads: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  return [[heads, heads.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n")];
}

function kindSection(kind: KindCoverage): string[] {
  const mark = (tried: boolean | undefined) => (tried === undefined ? "n/a" : tried ? "yes" : "**no**");
  const spec = kind.spec.map(({ path, set, changed, removed, values = [] }) => {
    const untried = values.filter((value) => !value.set).map(({ value }) => code(value));
    return [code(path), mark(set), mark(changed), mark(removed), untried.join(", ")];
  });
  return [
    `## ${plain(kind.kind)} (${plain(kind.apiVersion)})`,
    sentence(kindFigures(kind)),
    ...table(["Spec field", "Set", "Changed", "Removed", "Enum values never set"], spec),
    ...table(
      ["Status field", "Asserted"],
      kind.status.map(({ path, asserted }) => [code(path), mark(asserted)]),
    ),
  ];
}

function rightsSection(rights: RightsCoverage): string[] {
  const rows = (rights.granted ?? [])
    .filter((grant) => grant.unused.length > 0 || hasWildcard(grant))
    .map((grant) => [
      code(resourceName(grant)),
      grant.unused.map(code).join(", ") || "the rest of its wildcard",
      plain(grant.role),
      grant.source ? code(formatSource(grant.source)) : "",
    ]);
  const least = [
    "### The least rights that would have served",
    "They serve only what these cases made the controller do. Before you drop a right, ask whether a case is missing.",
    fenced("yaml", leastRoles(rights)),
    fenced("go", leastMarkers(rights).join("\n")),
  ];
  return [
    `## Rights of the controller ${plain(rights.controller)}`,
    sentence(rightsFigures(rights)),
    ...(grantsRights(rights) ? [`**${sentence(escalationNote)}** The rights below leave those out.`] : []),
    ...table(["Resource", "Never used", "Granted by", "Where"], rows),
    ...(rights.needed.length > 0 ? least : []),
  ];
}

function goSection(go: GoCoverage): string[] {
  const rows = packageFigures(go).map(([name, figures]) => [code(name), figures]);
  return ["## Go code", sentence(statementFigures(go.files)), ...table(["Package", "Coverage"], rows)];
}

export function coverageReport(run: RunState): string {
  const { coverage } = run;
  if (!coverage) return "# Coverage\n\nThis run measured no coverage.\n";
  const notes = caveats(coverage, run).map((text) => `- ${plain(sentence(text))}`);
  const blocks = [
    `# Coverage of ${count(coverage.cases, "case")}`,
    ...(notes.length > 0 ? [notes.join("\n")] : []),
    ...coverage.kinds.flatMap(kindSection),
    ...coverage.controllers.flatMap(rightsSection),
    ...(coverage.go ? goSection(coverage.go) : []),
  ];
  return `${blocks.join("\n\n")}\n`;
}
