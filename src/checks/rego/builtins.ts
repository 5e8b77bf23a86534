// The modules that every check may import.
import type { Module } from "./module.ts";

export const severities = ["Pass", "Skip", "Error", "Fatal"] as const;
export type Severity = (typeof severities)[number];

const builtin = (name: string, rules: string): Module => ({
  text: `package builtin.${name}\n${rules}`,
  source: { file: `data.builtin.${name}` },
  syntax: 1,
  hasInput: true,
});

const constructors = severities
  .map(
    (severity) => `
${severity}Result := "${severity}"
${severity}(text) := {"result": "${severity}", "msg": text}
${severity}f(format, values) := ${severity}(sprintf(format, values))`,
  )
  .join("");

const refusal = (verb: string) => `
place := concat("/", [part | some part in [input.target.namespace, input.target.name]; part != ""])
refusal := sprintf("failed to ${verb} %s '%s': %s", [input.target.meta.kind, place, input.error.message])`;

/** What judges an operation that has no `$check`. */
export const defaultChecks = {
  update: builtin(
    "check.update",
    `${refusal("update")}
fatal_update_error contains refusal

revision(written) := [written.metadata.uid, written.metadata.resourceVersion]
default input_is_last_applied := false
input_is_last_applied if revision(input.latest) == revision(data.resources.applied.last)
fatal_input_is_not_latest contains "the server's reply is not the object in data.resources.applied.last" if {
  not refusal
  not input_is_last_applied
}`,
  ),
  delete: builtin("check.deletion", `${refusal("delete")}\nfatal contains refusal`),
};

// integration-tester's README says `results`, and its suites import `result`.
export const builtinModules: Module[] = [
  builtin("result", constructors),
  builtin("results", constructors),
  ...Object.values(defaultChecks),
];
