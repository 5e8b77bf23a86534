// A suite's settings: the Configuration in either version, overridden by the flags that were given.

import { getString, type JsonMap } from "../../data/json.ts";
import { UserError } from "../../util/errors.ts";
import { withoutUndefined } from "../../util/fields.ts";
import { decode, fieldOf, firstVersion, given, itemsOf, type Part, readDocuments } from "./documents.ts";
import { type ConfigFields, configurationV1, configurationV2, type OperationFields } from "./schema.ts";

export interface Configuration {
  /** Under the names of the first version. */
  fields: ConfigFields;
  catch: Part<OperationFields>[];
  namespaceTemplate?: Part<unknown>;
  file?: string;
  isFirstVersion?: boolean;
}

export interface Settings extends Configuration {
  values: JsonMap;
  /** A label query on the Tests. */
  selector?: string;
  shard?: { index: number; count: number };
  hasCluster: boolean;
  /** Keeps what a failed test created. */
  keepsFailures?: boolean;
  /** Nothing in the cluster finishes deleting a namespace. */
  isBare?: boolean;
}

const secondVersion = "chainsaw.kyverno.io/v1alpha2";

export function readConfiguration(file: string | undefined, flags: ConfigFields): Configuration {
  const read = file === undefined ? { fields: {}, catch: [] } : readFile(file);
  const own: ConfigFields = read.fields;
  const timeouts = { ...own.timeouts, ...withoutUndefined(flags.timeouts ?? {}) };
  const clusters = { ...own.clusters, ...flags.clusters };
  return { ...read, file, fields: { ...own, ...withoutUndefined(flags), timeouts, clusters } };
}

function readFile(file: string): Configuration {
  const [document, second] = readDocuments(file);
  if (!document || second)
    throw new UserError("a config file holds one Configuration", second?.sourceOf([]) ?? { file });
  if (getString(document.value, "apiVersion") === firstVersion) {
    const spec = fieldOf(decode(document, configurationV1, "Configuration"), "spec");
    const namespaceTemplate = given(fieldOf(spec, "namespaceTemplate"));
    return { fields: spec.fields, catch: itemsOf(fieldOf(spec, "catch")), namespaceTemplate, isFirstVersion: true };
  }
  const spec = fieldOf(decode(document, configurationV2, "Configuration", secondVersion), "spec");
  const { discovery, execution, cleanup, namespace, timeouts, clusters, templating, deletion, report } = spec.fields;
  const [error, namespacing] = [given(fieldOf(spec, "error")), given(fieldOf(spec, "namespace"))];
  return {
    fields: {
      ...discovery,
      ...execution,
      ...cleanup,
      timeouts,
      clusters,
      namespace: namespace?.name,
      namespaceTemplateCompiler: namespace?.compiler,
      fastNamespaceDeletion: namespace?.fastDelete,
      template: templating?.enabled,
      compiler: templating?.compiler,
      deletionPropagationPolicy: deletion?.propagation,
      reportFormat: report && (report.format ?? "JSON"),
      reportPath: report?.path,
      reportName: report?.name,
    },
    catch: itemsOf(error && fieldOf(error, "catch")),
    namespaceTemplate: namespacing && given(fieldOf(namespacing, "template")),
  };
}
