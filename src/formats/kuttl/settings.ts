import { getString, isMap, type JsonMap, type JsonPath } from "../../data/json.ts";
import { kindOf } from "../../data/objects.ts";
import type { AttachmentLoaders } from "../../plan/attachments.ts";
import { formatSource, type Source, UserError, type Warn } from "../../util/errors.ts";
import { findConfig } from "../common/config-file.ts";
import { extendedVersion, harnessKindOf, isExtended, readManifests } from "./documents.ts";
import { type Decoded, decode } from "./fields.ts";
import { type SuiteFields, testSuite } from "./schema.ts";

/** What only the command line can say. */
export interface RunSettings {
  /** A regular expression for the names of the cases to run. */
  filter?: string;
  passWithNoTests: boolean;
  /** Only the cases marked unitTest, on a bare control plane. */
  unit?: boolean;
  /** The resource for builtin:operator. */
  sample?: string;
  attachments?: AttachmentLoaders;
  runLabels: Map<string, string>;
  templateVars: JsonMap;
}

export interface Settings extends RunSettings {
  fields: SuiteFields;
  /** Whether the TestSuite is of seatrial/v1. */
  isExtended?: boolean;
  /** Nothing for a setting that came from a flag. */
  at(...path: JsonPath): Source | undefined;
}

export function readSettings(config: string | undefined, flags: SuiteFields, run: RunSettings, warn: Warn): Settings {
  const file = config ?? findConfig("seatrial") ?? findConfig("kuttl-test");
  const suite = file === undefined ? undefined : readSuite(file, flags.strict, warn);
  const given = Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== undefined));
  const fields: SuiteFields = { ...suite?.fields, ...given };
  fields.suppress = [...(suite?.fields.suppress ?? []), ...(flags.suppress ?? [])].map((name) => name.toLowerCase());
  fields.exclude = [...(suite?.fields.exclude ?? []), ...(flags.exclude ?? [])];
  fields.envLabels = { ...suite?.fields.envLabels, ...flags.envLabels };
  // A cluster chosen by a flag replaces the one that the file chooses.
  if (flags.local) Object.assign(fields, { startControlPlane: flags.startControlPlane, startKIND: flags.startKIND });
  else if (flags.startControlPlane || flags.startKIND) fields.local = false;
  if (run.unit) Object.assign(fields, { startControlPlane: true, startKIND: flags.startKIND, local: flags.local });
  fields.delete = flags.delete ?? deletePolicy(fields, flags.skipDelete);
  const vars = fields.templateVars ?? {};
  if (!isMap(vars)) throw new UserError("templateVars must be a map", suite?.at("templateVars"));
  const settings = {
    ...run,
    isExtended: suite && isExtended(suite.manifest),
    templateVars: { ...vars, ...run.templateVars },
    fields,
    at: (...path: JsonPath) => (`${path[0]}` in given ? undefined : suite?.at(...path)),
  };
  check(settings, warn);
  return settings;
}

function deletePolicy(fields: SuiteFields, skipFlag: boolean | undefined): SuiteFields["delete"] {
  if (skipFlag !== undefined) return skipFlag ? "none" : "all";
  // Nothing on a bare control plane would finish deleting a namespace.
  return fields.startControlPlane ? "none" : (fields.delete ?? (fields.skipDelete ? "none" : "all"));
}

function readSuite(file: string, strictFlag: boolean | undefined, warn: Warn): Decoded<SuiteFields> | undefined {
  let suite: Decoded<SuiteFields> | undefined;
  const manifests = readManifests(file);
  for (const manifest of manifests) {
    if (harnessKindOf(manifest) !== "TestSuite") {
      const found = `${kindOf(manifest.value)} of ${getString(manifest.value, "apiVersion") ?? "no apiVersion"}`;
      const message = `a config file holds a TestSuite of kuttl.dev/v1beta1 or ${extendedVersion}, not a ${found}`;
      // Beside the real TestSuite, another object holds no setting of ours.
      const isHarmless = !harnessKindOf(manifest) && manifests.some((other) => harnessKindOf(other) === "TestSuite");
      if (!isHarmless || kindOf(manifest.value) === "TestSuite") throw new UserError(message, manifest.sourceOf([]));
      warn(`${message}; it is ignored`, manifest.sourceOf([]));
      continue;
    }
    if (suite)
      throw new UserError(
        `the file already has a TestSuite, at ${formatSource(suite.at())}; merge the two`,
        manifest.sourceOf([]),
      );
    const { strict, apiVersion } = manifest.value;
    const isStrict = strictFlag ?? (typeof strict === "boolean" ? strict : apiVersion === "kudo.k8s.io/v1alpha1");
    suite = decode(manifest, testSuite, warn, isStrict);
    suite.fields.strict = isStrict;
  }
  return suite;
}

function check({ fields, at }: Settings, warn: Warn): void {
  if (fields.startControlPlane && fields.startKIND) {
    throw new UserError("only one of --start-control-plane and --start-kind can be set", at("startKIND"));
  }
  if (fields.local && (fields.startControlPlane || fields.startKIND)) {
    throw new UserError("--local cannot be set with --start-control-plane, --start-kind or --unit", at("local"));
  }
  if (fields.attachControlPlaneOutput && !fields.startControlPlane && !fields.local) {
    throw new UserError("--attach-control-plane-output needs --start-control-plane", at("attachControlPlaneOutput"));
  }
  if ((fields.parallel ?? 0) < 0) throw new UserError("parallel cannot be negative", at("parallel"));
  if (!fields.testDirs?.length) {
    throw new UserError("no test folder: name one on the command line, or list testDirs in kuttl-test.yaml");
  }
  if ((fields.timeout ?? 0) < 0)
    warn("kuttl skips every check under a negative timeout; here they get the default", at("timeout"));
  if (fields.controlPlaneArgs?.length) warn("controlPlaneArgs has no effect, as in kuttl", at("controlPlaneArgs"));
  for (const name of fields.suppress?.filter((name) => name !== "events") ?? []) {
    warn(`there is no log "${name}" to suppress; the only one is "events"`, at("suppress"));
  }
}
