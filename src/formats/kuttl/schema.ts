// The fields of kuttl's own kinds. As in Go, a null is the same as a field left out.
import * as z from "zod";

const text = z.string();
const texts = z.array(text);
const seconds = z.int();
const flag = z.boolean();
const labels = z.record(text, text);

/** Every field optional, and no others. */
const fields = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();

const header = {
  apiVersion: text,
  kind: text,
  metadata: fields({
    name: text,
    namespace: text,
    generateName: text,
    creationTimestamp: text,
    labels,
    annotations: labels,
  }),
};

const program = { command: text, script: text, namespaced: flag, skipLogOutput: flag };
const command = fields({ ...program, ignoreFailure: flag, background: flag, timeout: seconds });
const deleteEntry = fields({ apiVersion: text, kind: text, name: text, namespace: text, labels });
const expression = fields({ celExpr: text });
const collector = fields({
  type: text,
  pod: text,
  namespace: text,
  container: text,
  selector: text,
  tail: z.int(),
  command: text,
});

export const testSuite = fields({
  ...header,
  testDirs: texts,
  crdDir: text,
  manifestDirs: texts,
  commands: z.array(command),
  timeout: seconds,
  parallel: z.int(),
  namespace: text,
  skipDelete: flag,
  ignoreFiles: texts,
  suppress: texts,
  startControlPlane: flag,
  controlPlaneArgs: texts,
  attachControlPlaneOutput: flag,
  startKIND: flag,
  kindConfig: text,
  kindContext: text,
  kindNodeCache: flag,
  kindContainers: texts,
  skipClusterDelete: flag,
  artifactsDir: text,
  reportFormat: text,
  reportName: text,
  reportGranularity: text,
});

export const testStep = fields({
  ...header,
  index: z.int(),
  apply: texts,
  assert: texts,
  error: texts,
  delete: z.array(deleteEntry),
  commands: z.array(command),
  unitTest: flag,
  kubeconfig: text,
  kubeconfigLoading: z.enum(["", "Eager", "Lazy"]),
  context: text,
});

export const testAssert = fields({
  ...header,
  timeout: seconds,
  commands: z.array(fields(program)),
  collectors: z.array(collector),
  resourceRefs: z.array(fields({ apiVersion: text, kind: text, name: text, namespace: text, ref: text })),
  assertAll: z.array(expression),
  assertAny: z.array(expression),
});

export const testFile = fields({
  ...header,
  testRunSelector: fields({
    matchLabels: labels,
    matchExpressions: z.array(
      z.strictObject({
        key: text,
        operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]),
        values: texts.optional(),
      }),
    ),
  }),
});

export const deleteEntryFields = Object.keys(deleteEntry.shape);

export type SuiteFields = z.infer<typeof testSuite>;
export type StepFields = z.infer<typeof testStep>;
export type AssertFields = z.infer<typeof testAssert>;
export type FileFields = z.infer<typeof testFile>;
export type CommandFields = z.infer<typeof command>;
export type CollectorFields = z.infer<typeof collector>;
