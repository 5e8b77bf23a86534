// The fields of kuttl's own kinds, and those that seatrial/v1 adds. As in Go, a null is a field left out.

import * as z from "zod";
import { builtInMonitors } from "../../monitors/built-in/index.ts";
import { didYouMean, likelySpelling } from "../../util/spelling.ts";
import {
  atLeast,
  duration,
  fields,
  flag,
  labels,
  oneOrMore,
  ours,
  partialObject,
  text,
  texts,
  whole,
} from "../common/schema-parts.ts";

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

const expectedText = {
  contains: oneOrMore.describe("Text that must be there"),
  notContains: oneOrMore.describe("Text that must not be there"),
  matches: oneOrMore.describe("A regular expression that must match; ^ and $ match at each line"),
  notMatches: oneOrMore.describe("A regular expression that must not match"),
  equals: text.describe("The whole text, whatever space surrounds it"),
  subset: z.unknown().describe("A part of the text, read as JSON or YAML"),
};

const program = {
  command: text.describe("A program and its arguments, run without a shell"),
  script: text.describe("A script for sh"),
  namespaced: flag.describe("Appends --namespace and the case's namespace"),
  skipLogOutput: flag.describe("Keeps its output out of logs and reports"),
  exitCode: ours(whole, "The status that it must exit with; 0 by default"),
  stdout: ours(fields(expectedText), "What its standard output must be"),
  stderr: ours(fields(expectedText), "What its standard error must be"),
};

const command = fields({
  ...program,
  ignoreFailure: flag.describe("Forgives a bad exit status and a timeout"),
  background: flag.describe("Starts it and goes on"),
  timeout: whole.describe("Seconds; a negative number means no limit"),
});
const commands = z.array(command);

const deleteEntry = fields({
  apiVersion: text,
  kind: text,
  name: text,
  namespace: text,
  labels: labels.describe("Without name or labels, every object of the kind is deleted"),
  metadata: fields({ name: text, namespace: text, labels }).describe("The same three fields, as an object has them"),
  wait: ours(flag, "false goes on without waiting for it to be gone"),
  propagationPolicy: ours(z.enum(["Orphan", "Background", "Foreground"]), "What becomes of its dependents"),
});

const collector = fields({
  type: text.describe("pod, events or command"),
  pod: text,
  namespace: text,
  container: text,
  selector: text,
  tail: whole,
  command: text,
});

const stepTimeouts = { apply: duration, command: duration, delete: duration, assert: duration };

export const suiteShape = {
  ...header,
  testDirs: texts.describe("Folders whose folders are the cases, from the working directory"),
  crdDir: text.describe("CRDs to install first"),
  manifestDirs: texts.describe("Manifests to apply first"),
  manifestsDir: text.describe("One more folder of manifests"),
  commands: commands.describe("Run once, before the cases"),
  timeout: whole.describe("Seconds for each wait and command of a step; 30 by default, 300 if strict"),
  namespace: text.describe("One namespace for all cases"),
  skipDelete: flag.describe("Keeps what the cases create"),
  ignoreFiles: texts.describe("Patterns for files in a case that are not steps"),
  suppress: texts.describe("`events` leaves Kubernetes Events out of the log"),
  strict: flag.describe("Waits for readiness, fails early, and rejects every unknown field"),
  exclude: ours(texts, "Regular expressions for the names of cases to skip"),
  envLabels: ours(labels, "What `requires` compares its labels with"),
  templateVars: ours(partialObject, ".Vars in templates"),
  delete: ours(z.enum(["all", "success", "none"]), "Which cases are cleaned up"),
  orderedCleanup: ours(flag, "Waits for each object to go before deleting the one created before it"),
  timeouts: ours(
    fields({ ...stepTimeouts, setup: duration, cleanup: duration, case: duration }),
    "Limits that replace `timeout`",
  ),
  collectors: ours(z.array(collector), "Run after any failed step"),
  hooks: ours(
    fields({ beforeAll: commands, afterAll: commands, beforeEach: commands, afterEach: commands }),
    "Commands around the suite and each case. The after hooks run even after a failure or an interrupt",
  ),
};

// Any other name may be that of a user's monitor, which a step's file knows nothing of.
const isMisspelt = (name: string) => !builtInMonitors.includes(name) && likelySpelling(name, builtInMonitors);

const expectedDisruption = z.array(
  text.refine((name) => !isMisspelt(name), {
    error: ({ input }) => `there is no such monitor${didYouMean(String(input), builtInMonitors)}`,
  }),
);

export const testStep = fields({
  ...header,
  index: whole.describe("Has no effect"),
  apply: texts.describe("Files, folders or URLs to apply"),
  assert: texts.describe("Files, folders or URLs of objects that must match"),
  error: texts.describe("Files, folders or URLs of objects that must not match"),
  delete: z.array(deleteEntry).describe("Deleted first"),
  commands: commands.describe("Run after the deletions and before the objects are applied"),
  unitTest: flag.describe("Marks the case for --unit"),
  kubeconfig: text.describe("Another cluster for this step"),
  kubeconfigLoading: z.enum(["", "Eager", "Lazy"]).describe("Lazy is for a kubeconfig that an earlier step writes"),
  context: text,
  waitForReady: ours(flag, "What the step applies must become ready"),
  timeouts: ours(fields(stepTimeouts), "Limits for this step"),
  requires: ours(
    fields({
      labels: labels.describe("Each must be among the run's --env-label"),
      notLabels: labels.describe("None may be among the run's --env-label"),
      minNodes: atLeast(0),
      apis: texts.describe("Each a group, group/version or group/version/Kind"),
      kubernetesVersion: text.describe("A range, such as >=1.30"),
      realNodes: flag.describe("Nodes that run containers"),
      skip: z.enum(["step", "case"]).describe("What is skipped; the step by default"),
    }),
    "Skips the step unless all of this holds",
  ),
  expectedDisruption: ours(expectedDisruption, "The monitors whose findings this step causes on purpose"),
  reject: ours(
    z.array(fields({ file: text, object: partialObject, message: text.describe("A regular expression") })),
    "Objects that the API server must refuse",
  ),
  finally: ours(commands, "Run when the step ends, however it ends"),
  afterCase: ours(commands, "Run when the case ends, however it ends, before its cleanup"),
});

const expression = fields({ celExpr: text });

export const testAssert = fields({
  ...header,
  timeout: whole.describe("Seconds"),
  commands: z.array(fields(program)).describe("Run again until all succeed"),
  collectors: z.array(collector).describe("Run if the checks fail"),
  resourceRefs: z
    .array(fields({ apiVersion: text, kind: text, name: text, namespace: text, ref: text }))
    .describe("The objects that are CEL's variables"),
  assertAll: z.array(expression).describe("CEL expressions that must all be true"),
  assertAny: z.array(expression).describe("CEL expressions of which one must be true"),
  match: ours(z.enum(["any", "all"]), "Which candidates of a nameless assertion must match"),
  count: ours(atLeast(0), "How many objects must match each nameless assertion"),
  consistently: ours(duration, "Once the checks hold, they must go on holding this long"),
  failOn: ours(z.array(partialObject), "Partial objects; a match fails the step at once"),
  unordered: ours(
    z.union([flag, texts], { error: "it must be true, or a list of paths" }),
    "Lists that need only contain the expected items: all of them, or those at these paths",
  ),
  trees: ours(flag, "Reads this file's objects as Chainsaw's assertion trees"),
  logs: ours(
    z.array(
      fields({
        pod: text,
        labels,
        namespace: text,
        container: text,
        previous: flag,
        controller: text,
        ...expectedText,
      }),
    ),
    "What pods or a controller must have logged",
  ),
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
  }).describe("Keeps the file out of runs whose --test-run-labels do not match"),
});

export type SuiteFields = z.infer<ReturnType<typeof fields<typeof suiteShape>>>;
export type StepFields = z.infer<typeof testStep>;
export type AssertFields = z.infer<typeof testAssert>;
export type FileFields = z.infer<typeof testFile>;
export type DeleteFields = z.infer<typeof deleteEntry>;
export type CommandFields = z.infer<typeof command>;
export type CollectorFields = z.infer<typeof collector>;
