// The fields of Chainsaw's documents: Test, StepTemplate and both versions of Configuration.
import * as z from "zod";
import { parseDuration } from "../../util/duration.ts";

const text = z.string();
const flag = z.boolean();
const labels = z.record(text, text);
const positive = z.int().min(1, "it must be at least 1");
const optional = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();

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
const clusters = z.record(text, optional({ context: text }).extend({ kubeconfig: text }));
const timeouts = optional({
  apply: duration,
  assert: duration,
  cleanup: duration,
  delete: duration,
  error: duration,
  exec: duration,
});

const name = text.regex(/^(?:\w+|\(.+\))$/, "it must be letters, digits and _, or an expression");
const binding = optional({ compiler }).extend({ name, value: anything.refine((value) => value !== undefined) });
const bindings = z.array(binding);
const output = binding.extend({ match: anything.optional() });
const outputs = z.array(output);
const expect = z.array(optional({ match: anything, check: anything }));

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
const write = optional({ ...resources, dryRun: flag, expect, outputs });

const anywhere = {
  command: optional({ ...process, args: z.array(text) }).extend({ entrypoint: text }),
  delete: optional({
    ...common,
    bindings,
    expect,
    template: flag,
    file: text,
    ref: optional({ namespace: text, name: text, labels }).extend(kind),
    deletionPropagationPolicy: propagation,
  }),
  describe: optional({ ...chosen, showEvents: flag }).extend(kind),
  events: optional({ ...chosen, format }),
  get: optional({ ...chosen, format }).extend(kind),
  podLogs: optional({ ...chosen, container: text, tail: z.int() }),
  script: optional({ ...process, content: text, shell: text, shellArgs: z.array(text) }),
  sleep: z.strictObject({ duration }),
  wait: optional({ ...chosen, format }).extend({
    ...kind,
    for: optional({
      creation: optional({}),
      deletion: optional({}),
      condition: optional({ value: text }).extend({ name: text }),
      jsonPath: optional({ value: text }).extend({ path: text }),
    }),
  }),
};

const actions = {
  ...anywhere,
  apply: write,
  assert: optional(resources),
  create: write,
  error: optional(resources),
  patch: write.extend({ subresource: text.optional() }),
  proxy: optional({ ...common, outputs, namespace: text, name: text, port: text, path: text }).extend(kind),
  update: write,
};

const operation = optional({ description: text, compiler, continueOnError: flag, ...actions });
const handlers = z.array(optional({ description: text, compiler, ...anywhere }));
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

const step = optional({
  ...inherited,
  ...blocks,
  name: text,
  use: optional({ with: optional({ bindings }) }).extend({ template: text }),
});

const metadata = optional({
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
  optional({
    ...inherited,
    ...namespacing,
    failFast: flag,
    skip: flag,
    concurrent: flag,
    scenarios: z.array(optional({ name: text, bindings })),
    catch: handlers,
    forceTerminationGracePeriod: duration,
    delayBeforeCleanup: duration,
  }).extend({ steps: z.array(step) }),
);

export const stepTemplate = document(optional({ ...blocks, bindings }));

const discovery = { testFile: text, fullName: flag, includeTestRegex: text, excludeTestRegex: text };
const execution = { failFast: flag, parallel: positive, repeatCount: positive, forceTerminationGracePeriod: duration };
const cleanup = { skipDelete: flag, delayBeforeCleanup: duration };

export const configurationV1 = document(
  optional({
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
  optional({
    discovery: optional(discovery),
    execution: optional(execution),
    cleanup: optional(cleanup),
    namespace: optional({ name: text, compiler, template: anything, fastDelete: flag }),
    timeouts,
    clusters,
    templating: optional({ enabled: flag, compiler }),
    deletion: optional({ propagation }),
    report: optional({ format: reportFormat, path: text, name: text }),
    error: optional({ catch: handlers }),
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
