// The flags as kuttl's settings.

import { type JsonMap, setKey } from "../data/json.ts";
import { readSettings, type Settings } from "../formats/kuttl/settings.ts";
import { parseYamlValue } from "../languages/yaml/read.ts";
import { messageOf, UserError, type Warn } from "../util/errors.ts";
import { splitPairs } from "./arguments.ts";
import { attachmentsFor } from "./attachments.ts";
import { choiceFrom } from "./cluster-choice.ts";
import type { TestFlags } from "./flags.ts";
import type { MonitorConfig } from "./monitors/settings.ts";

export function settingsFrom(directories: string[], flags: TestFlags, warn: Warn): Settings {
  if (flags.controlPlaneConfig) warn("--control-plane-config has no effect, as in kuttl");
  const fields = {
    testDirs: directories.length > 0 ? directories : undefined,
    crdDir: flags.crdDir,
    manifestDirs: flags.manifestDir,
    namespace: flags.namespace,
    timeout: flags.timeout,
    parallel: flags.parallel,
    skipDelete: flags.skipDelete,
    suppress: flags.suppressLog,
    delete: flags.delete,
    exclude: flags.exclude,
    envLabels: flags.envLabel && Object.fromEntries(flags.envLabel),
    strict: flags.strict,
    retries: flags.retries,
    failFast: flags.failFast,
    maxTime: flags.maxTime === undefined ? undefined : `${flags.maxTime}ms`,
    startKUDO: flags.startKudo,
    ...choiceFrom(flags),
    artifactsDir: flags.artifactsDir,
  };
  const run = {
    filter: flags.test,
    unit: flags.unit,
    sample: flags.sample,
    attachments: attachmentsFor(flags),
    passWithNoTests: flags.passWithNoTests ?? false,
    runLabels: flags.testRunLabels ?? new Map(),
    templateVars: templateVars(flags.templateVar ?? []),
  };
  return readSettings(flags.config || undefined, fields, run, warn);
}

export function monitorConfigOf({ fields, at }: Settings): MonitorConfig | undefined {
  return fields.monitors && { fields: fields.monitors, at: (...path) => at("monitors", ...path) };
}

// Parsed here because commander would quote a bad value, which may be a password.
function templateVars(given: string[]): JsonMap {
  const vars: JsonMap = {};
  for (const text of given) {
    const pairs = splitPairs(text);
    if (!pairs) throw new UserError("--template-var takes name=value, or several of those with commas");
    for (const [name, value] of pairs) {
      try {
        setKey(vars, name, parseYamlValue(value));
      } catch (error) {
        throw new UserError(`--template-var ${name}: ${messageOf(error)}`);
      }
    }
  }
  return vars;
}
