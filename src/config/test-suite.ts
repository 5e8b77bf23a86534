// The TestSuite's fields, with the overrides merged in.

import { isMap } from "../data/json.ts";
import type { Locate } from "../data/positions.ts";
import { locator } from "../data/positions.ts";
import type { KuttlSource } from "../suites/source.ts";
import type { Warn } from "../util/errors.ts";
import { UserError } from "../util/errors.ts";
import { withoutUndefined } from "../util/fields.ts";
import type { Overrides } from "./overrides.ts";
import type { SuiteFile } from "./read-suite.ts";
import type { TestSuiteFields } from "./schema.ts";

export interface MergedSuite extends Partial<SuiteFile> {
  fields: TestSuiteFields;
  at: Locate;
}

export function mergeSuite(file: SuiteFile | undefined, overrides: Overrides): MergedSuite {
  const { dirs = [], suite = {}, cluster = {}, run = {} } = overrides;
  const { crdDir, manifestDirs, namespace, timeout, strict, exclude, envLabels, templateVars } = suite;
  const { parallel, retries, failFast, skipDelete, startKUDO, suppress } = run;
  const { controlPlaneConfig: _config, kindVerbosity: _verbosity, offline: _offline, ...start } = cluster;
  const startKIND = cluster.kindConfig === undefined ? cluster.startKIND : true;
  const given = withoutUndefined({
    testDirs: dirs.length > 0 ? dirs : undefined,
    ...{ crdDir, manifestDirs, namespace, timeout, strict, exclude, envLabels },
    ...{ parallel, retries, failFast, skipDelete, startKUDO, suppress },
    ...{ ...start, startKIND },
  });
  const own = file?.fields ?? {};
  const lines = Object.entries(file?.positions.lines ?? {}).filter(
    ([path]) => !((/^\w+/.exec(path)?.[0] ?? "") in given),
  );
  const positions = file && { file: file.positions.file, lines: Object.fromEntries(lines) };
  const at = locator(positions);
  const vars = own.templateVars ?? {};
  if (!isMap(vars)) throw new UserError("templateVars must be a map", at("templateVars"));
  const fields: TestSuiteFields = {
    ...own,
    ...given,
    suppress: [...(own.suppress ?? []), ...(suppress ?? [])].map((name) => name.toLowerCase()),
    exclude: [...(own.exclude ?? []), ...(exclude ?? [])],
    loadImages: [...(own.loadImages ?? []), ...(cluster.loadImages ?? [])],
    envLabels: { ...own.envLabels, ...envLabels },
    templateVars: { ...vars, ...templateVars },
  };
  // A cluster chosen by an override replaces the one that the file chooses.
  const { local, containers } = cluster;
  if (local || containers) Object.assign(fields, { startControlPlane: cluster.startControlPlane, startKIND });
  else if (cluster.startControlPlane || startKIND || local === false)
    Object.assign(fields, { local: false, containers });
  // Without its containers, the file's cluster is still a local one, and not the user's own.
  else if (own.containers && !own.startKIND) fields.local ??= true;
  if (suite.unit) Object.assign(fields, { startControlPlane: true, startKIND, local, containers });
  fields.delete = run.delete ?? deletePolicy(fields, skipDelete);
  if ((fields.parallel ?? 0) < 0) throw new UserError("parallel cannot be negative", at("parallel"));
  return { fields, positions, at, isExtended: file?.isExtended };
}

function deletePolicy(fields: TestSuiteFields, skipOverride: boolean | undefined): TestSuiteFields["delete"] {
  if (skipOverride !== undefined) return skipOverride ? "none" : "all";
  // Nothing on a bare control plane would finish deleting a namespace.
  return fields.startControlPlane ? "none" : (fields.delete ?? (fields.skipDelete ? "none" : "all"));
}

export function kuttlSource(merged: MergedSuite, overrides: Overrides, warn: Warn): KuttlSource {
  const { dirs = [], suite = {}, needsNoCases } = overrides;
  const { at, positions, isExtended } = merged;
  const { controllers: _controllers, monitors: _monitors, explore: _explore, exec: _exec, ...fields } = merged.fields;
  if (!fields.testDirs?.length && !needsNoCases)
    throw new UserError("no test folder: name one on the command line, or list testDirs in seatrial.yaml");
  if ((fields.timeout ?? 0) < 0)
    warn("kuttl skips every check under a negative timeout; here they get the default", at("timeout"));
  for (const name of fields.suppress?.filter((name) => name !== "events") ?? [])
    warn(`there is no log "${name}" to suppress; the only one is "events"`, at("suppress"));
  const { test, unit, passWithNoTests, sample, seed, runLabels } = suite;
  const namesFolder = dirs.length > 0 || fields.testDirs?.length !== 1;
  return {
    type: "kuttl",
    fields,
    positions,
    isExtended,
    test,
    unit,
    passWithNoTests,
    sample,
    seed,
    runLabels,
    namesFolder,
  };
}
