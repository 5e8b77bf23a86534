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
  }).describe("Its `name` names a TestSuite in reports, and a TestStep's step"),
};

const expectedText = {
  contains: oneOrMore.describe("Text that must be there"),
  notContains: oneOrMore.describe("Text that must not be there"),
  matches: oneOrMore.describe("A regular expression that must match; `^` and `$` match at each line"),
  notMatches: oneOrMore.describe("A regular expression that must not match"),
  equals: text.describe("The whole text, ignoring white space around it"),
  subset: z.unknown().describe("The text, read as JSON or YAML, must match this as an object matches an assertion"),
};

const program = {
  command: text.describe("A program and its arguments, run without a shell"),
  script: text.describe("A script for `sh -c`, without `-e`"),
  namespaced: flag.describe("Appends `--namespace NAMESPACE` to a `command` that names no namespace"),
  skipLogOutput: flag.describe("Keeps its output out of the log, the reports and the record"),
  exitCode: ours(whole, "The status that it must exit with; 0 by default"),
  stdout: ours(fields(expectedText), "What its standard output must be"),
  stderr: ours(fields(expectedText), "What its standard error must be"),
};

const command = fields({
  ...program,
  ignoreFailure: flag.describe("Ignores a non-zero exit status and a timeout, but not a missing program"),
  background: flag.describe("Runs it until its case or suite has been cleaned up. Its exit status is not checked"),
  timeout: whole.describe("Seconds, or a negative number for no limit. Default: the suite's"),
});
const commands = z.array(command);

const deleteEntry = fields({
  apiVersion: text,
  kind: text,
  name: text,
  namespace: text,
  labels: labels.describe(
    "With neither `name` nor `labels`, every object of the kind is deleted. A blank one is an error",
  ),
  metadata: fields({ name: text, namespace: text, labels }).describe("Another place for these three fields"),
  wait: ours(flag, "`false` continues while the object still exists, as a test of a finalizer must"),
  propagationPolicy: ours(z.enum(["Orphan", "Background", "Foreground"]), "What becomes of its dependents"),
});

const collector = fields({
  type: text.describe("`pod` (the default) runs `kubectl logs`, `events` runs `kubectl get events`, or `command`"),
  pod: text.describe("The pod's name or, for `events`, the Event's"),
  namespace: text.describe("Default: the case's"),
  container: text.describe("Default: all of the pod's containers"),
  selector: text.describe("A label selector, in place of `pod`"),
  tail: whole.describe("How many lines of log. Default: all, or 10 with `selector`"),
  command: text.describe("The command to run. Setting it makes `command` the default type"),
});

const stepTimeouts = {
  apply: duration.describe("For applying an object"),
  command: duration.describe("For a command"),
  delete: duration.describe("For a deletion"),
  assert: duration.describe("For a step's checks"),
};

export const suiteShape = {
  ...header,
  testDirs: texts.describe(
    "The test folders, each with a subfolder for each case. Folders on the command line replace them",
  ),
  crdDir: text.describe("A folder of CRDs to install first. Other kinds in it are skipped"),
  manifestDirs: texts.describe("Folders of manifests to apply after the CRDs"),
  manifestsDir: text.describe("One more folder of manifests"),
  commands: commands.describe("Run once, after the manifests and before the controllers and cases"),
  timeout: whole.describe(
    "Seconds for each wait, write and command of a step. Default, and for 0: 30, or 300 if strict",
  ),
  namespace: text.describe("One namespace for all cases. Default: a new one for each"),
  skipDelete: flag.describe("Keeps what the cases create"),
  ignoreFiles: texts.describe("Name patterns for files in a case that are not steps. Default: `README*`"),
  suppress: texts.describe("`events` leaves the namespace's Events out of a failure"),
  strict: flag.describe("Waits for readiness, fails early, and rejects every unknown field"),
  exclude: ours(texts, "Regular expressions for the names of cases to skip"),
  envLabels: ours(labels, "The run's labels, which a TestStep's `requires` can test"),
  templateVars: ours(partialObject, "The values of `.Vars` in templates"),
  delete: ours(z.enum(["all", "success", "none"]), "Which cases are cleaned up. Default: `all`"),
  orderedCleanup: ours(flag, "Waits for each object to go before deleting the one created before it"),
  timeouts: ours(
    fields({
      ...stepTimeouts,
      setup: duration.describe("For each write and command of the suite's set-up"),
      cleanup: duration.describe("For each wait and command of a cleanup"),
      case: duration.describe("For all of a case's steps together"),
    }),
    "Time limits that replace `timeout`",
  ),
  collectors: ours(z.array(collector), "Run after any failed step"),
  hooks: ours(
    fields({
      beforeAll: commands.describe("Run once, before the cases"),
      afterAll: commands.describe("Run once, after the cases"),
      beforeEach: commands.describe("Run before each case"),
      afterEach: commands.describe("Run after each case, before its cleanup"),
    }),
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

const filled = text.min(1, "it is blank");
const fault = fields({
  do: z.enum(["crash", "fail", "lose-reply", "lag", "hide", "rewind"]).describe("What happens to the controller"),
  controller: text.describe("The name of one of the suite's `controllers`. Needed only if there are several"),
  at: fields({
    verb: z.enum(["create", "update", "patch", "delete", "deletecollection"]).describe("The write's verb"),
    kind: filled.describe("The kind that it writes"),
    name: filled.describe("The object's name. `*` stands for any text, and `$NAMESPACE` for the case's namespace"),
    subresource: text.describe('Such as `status`, or `""` for the object itself. Default: any'),
    changes: z.array(filled).describe("Fields that it must all change, such as `spec.replicas`"),
    occurrence: atLeast(1).describe("Which of the step's matching writes. Default: the first"),
  }).describe("For `crash`, `fail` and `lose-reply`: chooses one of the writes that change something"),
  kinds: z
    .array(filled)
    .describe("For `lag` and `hide`, the kinds to hold. For `rewind`, those that go back: by default all"),
  for: duration.describe("For `lag` and `rewind`: how long until the controller catches up. Default: 2s"),
  before: atLeast(0).describe("For `rewind`: back to the start of the step with this number"),
  after: atLeast(0).describe("For `rewind`: back to the last apply or delete of the step with this number"),
});

export const testStep = fields({
  ...header,
  index: whole.describe("Has no effect"),
  apply: texts.describe("Files, folders or URLs to apply"),
  assert: texts.describe("Files, folders or URLs of objects that must match"),
  error: texts.describe("Files, folders or URLs of objects that must not match"),
  delete: z.array(deleteEntry).describe("Objects to delete at the start of the step"),
  commands: commands.describe("Run after the deletions and before the objects are applied"),
  unitTest: flag.describe("Marks the case for --unit"),
  kubeconfig: text.describe("The kubeconfig of another cluster, for this step and its commands"),
  kubeconfigLoading: z.enum(["", "Eager", "Lazy"]).describe("`Lazy` is for a kubeconfig that an earlier step writes"),
  context: text.describe("A context of `kubeconfig`, or else of the run's kubeconfig"),
  waitForReady: ours(flag, "Whether what the step applies must become ready. Default: only if strict"),
  timeouts: ours(fields(stepTimeouts), "Time limits for this step"),
  requires: ours(
    fields({
      labels: labels.describe("Each must be among the run's --env-label"),
      notLabels: labels.describe("None may be among the run's --env-label"),
      minNodes: atLeast(0).describe("The cluster must have this many nodes"),
      apis: texts.describe("APIs that must be served, such as `cert-manager.io`, `apps/v1` or `batch/v1/CronJob`"),
      kubernetesVersion: text.describe("A range that the cluster's version must be in, such as `>=1.30`"),
      realNodes: flag.describe("The cluster must have a node that is not simulated"),
      skip: z.enum(["step", "case"]).describe("Whether this step is skipped (the default), or the rest of the case"),
    }),
    "Skips the step unless all of this holds",
  ),
  expectedDisruption: ours(expectedDisruption, "The monitors whose findings this step causes on purpose"),
  faults: ours(z.array(fault), "What goes wrong for a controller during this step. Each must fire"),
  reject: ours(
    z.array(
      fields({
        file: text.describe("A file of objects"),
        object: partialObject.describe("One object, in place of `file`"),
        message: text.describe("A regular expression that the server's message must match"),
      }),
    ),
    "Objects that the API server must refuse",
  ),
  finally: ours(commands, "Run when the step ends, even after a failure or an interrupt"),
  afterCase: ours(commands, "Like `finally`, but run when the case ends, before its cleanup"),
});

const expression = fields({ celExpr: text.describe("A CEL expression over the names in `resourceRefs`") });

const namedObjects = z.array(
  z.strictObject({
    apiVersion: filled,
    kind: filled,
    name: filled.describe("`$NAMESPACE` stands for the case's namespace"),
    namespace: text.optional().describe("Default: the case's"),
  }),
);

export const testAssert = fields({
  ...header,
  timeout: whole.describe("Seconds for the step's checks and deletions. Default: the suite's"),
  commands: z.array(fields(program)).describe("Commands that are retried until all succeed"),
  collectors: z.array(collector).describe("What to log if the checks fail. They never change a verdict"),
  resourceRefs: z
    .array(fields({ apiVersion: text, kind: text, name: text, namespace: text, ref: text.describe("Its name in CEL") }))
    .describe("The objects that CEL expressions can read. All must exist"),
  assertAll: z.array(expression).describe("CEL expressions that must all be true"),
  assertAny: z.array(expression).describe("CEL expressions of which one must be true"),
  match: ours(z.enum(["any", "all"]), "Whether any or all candidates of an assertion without a name must match"),
  count: ours(atLeast(0), "Exactly this many objects must match each assertion without a name"),
  consistently: ours(duration, "Once the checks hold, they must go on holding this long"),
  settled: ours(duration, "The suite's `controllers` must have been at rest this long, with no refused write or panic"),
  survives: ours(namedObjects, "Objects that must not be deleted during the step, even if they are made again"),
  replaced: ours(namedObjects, "Objects that must be deleted and made again during the step"),
  failOn: ours(z.array(partialObject), "Partial objects; a match fails the step at once"),
  unordered: ours(
    z.union([flag, texts], { error: "it must be true, or a list of paths" }),
    "Lists that need only contain the expected items: `true` for all lists, or their paths without indexes",
  ),
  trees: ours(flag, "Reads this file's objects as Chainsaw's assertion trees"),
  logs: ours(
    z.array(
      fields({
        pod: text.describe("A pod's name. An entry needs one of `pod`, `labels` and `controller`"),
        labels: labels.describe("Selects pods by their labels"),
        namespace: text.describe("Default: the case's"),
        container: text.describe("Only this container"),
        previous: flag.describe("Reads the log from before the container's last restart"),
        controller: text.describe("The name of one of the suite's `controllers`"),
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
export type FaultFields = z.infer<typeof fault>;
export type FileFields = z.infer<typeof testFile>;
export type DeleteFields = z.infer<typeof deleteEntry>;
export type CommandFields = z.infer<typeof command>;
export type CollectorFields = z.infer<typeof collector>;
