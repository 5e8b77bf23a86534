// A kuttl step as operations: delete, run commands, apply, then wait.
import { noneMatch, someMatch } from "../../checks/match.ts";
import type { Check } from "../../plan/checks.ts";
import type { ClusterRef, Operation, Step, Wait } from "../../plan/plan.ts";
import { toCelChecks } from "./cel.ts";
import { toCollector } from "./collectors.ts";
import { toCommand, toCommandOperation } from "./commands.ts";
import { toDeletes } from "./deletes.ts";
import { pathFrom } from "./documents.ts";
import type { Decoded } from "./fields.ts";
import { toApply, toExpectation } from "./objects.ts";
import type { StepFields } from "./schema.ts";
import { timeoutOf } from "./settings.ts";
import type { CaseReader, StepContents } from "./step-contents.ts";
import { expand } from "./words.ts";

/** `digits` is the index as the step's files spell it. */
export async function toStep(digits: string, contents: StepContents, reader: CaseReader): Promise<Step> {
  const { testStep } = contents;
  const { fields } = reader.settings;
  const timeoutMs = timeoutOf(fields);
  const commandMs = (fields.timeout ?? 0) < 0 ? Infinity : timeoutMs;
  const wait = await toWait(digits, contents, reader);
  const operations: Operation[] = [];
  if (testStep) {
    if (isLazy(contents)) operations.push({ type: "namespace", source: testStep.at(), timeoutMs, onFailure: "stop" });
    operations.push(...toDeletes(testStep, wait.timeoutMs));
    for (const [i, command] of (testStep.fields.commands ?? []).entries()) {
      operations.push(toCommandOperation(command, testStep.at("commands", i), reader.directory, commandMs));
    }
  }
  const applies = contents.apply.map((manifest) => toApply(manifest, timeoutMs, "finish-step", digits));
  return {
    name: `${Number(digits)}-${contents.title}`,
    assertions: contents.assert.length + contents.errors.length,
    cluster: testStep && clusterOf(testStep, reader),
    try: [...operations, ...applies, ...(wait.checks.length > 0 ? [wait] : [])],
  };
}

export const isLazy = ({ testStep }: StepContents): boolean => testStep?.fields.kubeconfigLoading === "Lazy";

function clusterOf({ fields, at }: Decoded<StepFields>, { directory, warn }: CaseReader): ClusterRef | undefined {
  if (!fields.kubeconfig) {
    if (fields.context)
      warn("context is ignored without kubeconfig, so the step uses the run's cluster", at("context"));
    return undefined;
  }
  const kubeconfig = pathFrom(directory, expand(fields.kubeconfig, process.env));
  return { kubeconfig, context: fields.context || undefined, source: at("kubeconfig") };
}

async function toWait(digits: string, contents: StepContents, reader: CaseReader): Promise<Wait> {
  const { testAssert } = contents;
  const { directory, warn } = reader;
  const suiteMs = timeoutOf(reader.settings.fields);
  const checks: Check[] = contents.assert.map((manifest) => someMatch(toExpectation(manifest, warn, digits)));
  const wait: Wait = {
    type: "wait",
    checks,
    collectors: [],
    timeoutMs: suiteMs,
    onFailure: "stop",
    onlyIfPassing: true,
  };
  if (testAssert) {
    const { timeout = 0, commands = [], collectors = [] } = testAssert.fields;
    if (timeout > 0) wait.timeoutMs = timeout * 1000;
    if (timeout < 0) {
      warn("kuttl skips the checks under a negative timeout; here they get the suite's", testAssert.at("timeout"));
    }
    for (const [i, fields] of commands.entries()) {
      checks.push({ type: "command", command: toCommand(fields, testAssert.at("commands", i), directory) });
    }
    checks.push(...(await toCelChecks(testAssert)));
    wait.collectors = collectors.flatMap((fields, i) =>
      toCollector(fields, testAssert.at("collectors", i), { directory, timeoutMs: suiteMs, warn }),
    );
  }
  for (const manifest of contents.errors) checks.push(noneMatch(toExpectation(manifest, warn, digits)));
  return wait;
}
