// The fields of Chainsaw's documents: Test, StepTemplate and both versions of Configuration.

import * as z from "zod";
import { parseDuration } from "../../util/duration.ts";
import { atLeast, fields, flag, labels, text } from "../common/schema-parts.ts";

/** Kept as written, so that a null in it still counts. */
const anything = z.unknown();

const durationError = "it must be a duration with a unit, such as 5s or 1m30s";
const duration = z
  .string({ error: durationError })
  .refine((value) => /^0$|[smh]$/.test(value) && parseDuration(value) !== undefined, durationError)
  .transform((value) => parseDuration(value) ?? 0);

const compiler = z.enum(["jp", "cel"]);
const propagation = z.enum(["Orphan", "Background", "Foreground"]);
const reportFormat = z.enum(["JSON", "XML", "JUNIT-TEST", "JUNIT-STEP", "JUNIT-OPERATION"]);
const format = text.regex(/^(?:json|yaml|\(.+\))$/, "it must be json, yaml or an expression");
const clusters = z.record(text, fields({ context: text }).extend({ kubeconfig: text }));
const timeouts = fields({
  apply: duration,
  assert: duration,
  cleanup: duration,
  delete: duration,
  error: duration,
  exec: duration,
});

const name = text.regex(/^(?:\w+|\(.+\))$/, "it must be letters, digits and _, or an expression");
const binding = fields({ compiler }).extend({ name, value: anything.refine((value) => value !== undefined) });
const bindings = z.array(binding);
const output = binding.extend({ match: anything.optional() });
const outputs = z.array(output);
const expect = z.array(fields({ match: anything, check: anything }));

const common = { timeout: duration, cluster: text, clusters };
const resources = { ...common, bindings, file: text, resource: anything, template: flag };
const process = {
  ...common,
  bindings,
  check: anything,
  env: bindings,
  outputs,
  skipLogOutput: flag,
  skipCommandOutput: flag,
  workDir: text,
};
const kind = { apiVersion: text, kind: text };
const chosen = { ...common, namespace: text, name: text, selector: text };
const write = fields({ ...resources, dryRun: flag, expect, outputs });

const anywhere = {
  command: fields({ ...process, args: z.array(text) }).extend({ entrypoint: text }),
  delete: fields({
    ...common,
    bindings,
    expect,
    template: flag,
    file: text,
    ref: fields({ namespace: text, name: text, labels }).extend(kind),
    deletionPropagationPolicy: propagation,
  }),
  describe: fields({ ...chosen, showEvents: flag }).extend(kind),
  events: fields({ ...chosen, format }),
  get: fields({ ...chosen, format }).extend(kind),
  podLogs: fields({ ...chosen, container: text, tail: z.int() }),
  script: fields({ ...process, content: text, shell: text, shellArgs: z.array(text) }),
  sleep: z.strictObject({ duration }),
  wait: fields({ ...chosen, format }).extend({
    ...kind,
    for: fields({
      creation: fields({}),
      deletion: fields({}),
      condition: fields({ value: text }).extend({ name: text }),
      jsonPath: fields({ value: text }).extend({ path: text }),
    }),
  }),
};

const actions = {
  ...anywhere,
  apply: write,
  assert: fields(resources),
  create: write,
  error: fields(resources),
  patch: write.extend({ subresource: text.optional() }),
  proxy: fields({ ...common, outputs, namespace: text, name: text, port: text, path: text }).extend(kind),
  update: write,
};

const operation = fields({ description: text, compiler, continueOnError: flag, ...actions });
const handlers = z.array(fields({ description: text, compiler, ...anywhere }));
const blocks = { try: z.array(operation), catch: handlers, finally: handlers, cleanup: handlers };

const inherited = {
  description: text,
  timeouts,
  cluster: text,
  clusters,
  skipDelete: flag,
  template: flag,
  compiler,
  bindings,
  deletionPropagationPolicy: propagation,
};

const namespacing = {
  namespace: text,
  namespaceTemplate: anything,
  namespaceTemplateCompiler: compiler,
  fastNamespaceDeletion: flag,
};

const step = fields({
  ...inherited,
  ...blocks,
  name: text,
  use: fields({ with: fields({ bindings }) }).extend({ template: text }),
});

const metadata = fields({
  name: text,
  generateName: text,
  namespace: text,
  labels,
  annotations: labels,
  creationTimestamp: anything,
  finalizers: anything,
  generation: anything,
  ownerReferences: anything,
  resourceVersion: anything,
  uid: anything,
});

const document = <Spec extends z.ZodType>(spec: Spec) =>
  z.strictObject({ ...kind, metadata: metadata.optional(), spec });

export const test = document(
  fields({
    ...inherited,
    ...namespacing,
    failFast: flag,
    skip: flag,
    concurrent: flag,
    scenarios: z.array(fields({ name: text, bindings })),
    catch: handlers,
    forceTerminationGracePeriod: duration,
    delayBeforeCleanup: duration,
  }).extend({ steps: z.array(step) }),
);

export const stepTemplate = document(fields({ ...blocks, bindings }));

const discovery = { testFile: text, fullName: flag, includeTestRegex: text, excludeTestRegex: text };
const execution = {
  failFast: flag,
  parallel: atLeast(1),
  repeatCount: atLeast(1),
  forceTerminationGracePeriod: duration,
};
const cleanup = { skipDelete: flag, delayBeforeCleanup: duration };

export const configurationV1 = document(
  fields({
    ...discovery,
    ...execution,
    ...cleanup,
    ...namespacing,
    timeouts,
    clusters,
    template: flag,
    compiler,
    deletionPropagationPolicy: propagation,
    reportFormat,
    reportPath: text,
    reportName: text,
    catch: handlers,
  }),
);

export const configurationV2 = document(
  fields({
    discovery: fields(discovery),
    execution: fields(execution),
    cleanup: fields(cleanup),
    namespace: fields({ name: text, compiler, template: anything, fastDelete: flag }),
    timeouts,
    clusters,
    templating: fields({ enabled: flag, compiler }),
    deletion: fields({ propagation }),
    report: fields({ format: reportFormat, path: text, name: text }),
    error: fields({ catch: handlers }),
  }),
);

export const actionNames = Object.keys(actions) as ActionName[];
export const isOnlyForTry = (key: string) => key === "continueOnError" || (key in actions && !(key in anywhere));

export type ActionName = keyof typeof actions;
export type Action<Name extends ActionName> = z.output<(typeof actions)[Name]>;
export type OperationFields = z.output<typeof operation>;
export type OutputFields = z.output<typeof output>;
export type ExpectFields = z.output<typeof expect>[number];
export type StepFields = z.output<typeof step>;
export type TestFields = z.output<typeof test>;
export type ConfigFields = z.output<typeof configurationV1>["spec"];
