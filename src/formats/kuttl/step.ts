// A kuttl step as operations: delete, run commands, apply, then wait.

import type { Attachment } from "../../plan/attachments.ts";
import type { Operation, Step, Wait } from "../../plan/plan.ts";
import type { ClusterRef, Runtime } from "../../plan/runtime.ts";
import { expand } from "../common/command-line.ts";
import { pathFrom } from "../common/files.ts";
import { toCollectors } from "./collectors.ts";
import { toCommandOperations } from "./commands.ts";
import { toDeletes } from "./deletes.ts";
import { toFaults } from "./faults.ts";
import type { Decoded } from "./fields.ts";
import { toBeginning, toIdentityChecks } from "./identities.ts";
import { toApply } from "./objects.ts";
import type { CaseReader } from "./reading.ts";
import { toRejections } from "./rejections.ts";
import { toRequirements } from "./requirements.ts";
import type { StepFields } from "./schema.ts";
import type { StepContents } from "./step-contents.ts";
import { explicitTimeout, timeoutFor } from "./timeouts.ts";
import { toWait } from "./wait.ts";

/** `digits` is the index as the step's files spell it. `numbers` are the indexes of the steps up to this one. */
export async function toStep(
  digits: string,
  contents: StepContents,
  reader: CaseReader,
  numbers: number[],
): Promise<Step> {
  const { testStep } = contents;
  const { directory, settings } = reader;
  const suite = settings.fields;
  const applyMs = timeoutFor("apply", suite, testStep?.fields);
  const applies = contents.apply.map((manifest) => toApply(manifest, applyMs, "finish-step", digits));
  const identities = toIdentityChecks(contents.testAsserts, reader.namespace);
  const wait = await toWait(
    digits,
    contents,
    reader,
    identities.map(({ check }) => check),
  );
  const { timeoutMs } = wait;
  const beginning = toBeginning(identities, timeoutMs);
  const place = { numbers, controllers: settings.controllers ?? [] };
  const faults = [testStep ?? [], contents.faultSteps].flat().flatMap((one) => toFaults(one, place));
  const awaitFaults: Operation = { type: "await-faults", timeoutMs, onFailure: "stop", onlyIfPassing: true };
  const waits = [
    ...(faults.length > 0 ? [awaitFaults] : []),
    ...withAttachedChecks(wait, contents.attachments),
    ...contents.attachments.flatMap(({ operations = [] }) => operations),
  ];
  const step: Step = {
    name: `${Number(digits)}-${contents.title}`,
    assertions: contents.assert.length + contents.errors.length,
    ...(faults.length > 0 && { faults }),
    try: [...beginning, ...applies, ...waits],
    absent: wait.checks.flatMap((check) => (check.type === "objects" && check.isAbsence ? check.queries : [])),
    catch: toCollectors(suite.collectors, settings.at, reader),
  };
  if (!testStep) return step;

  const commands = (field: "commands" | "finally" | "afterCase") =>
    toCommandOperations(testStep.fields[field], (i) => testStep.at(field, i), {
      directory,
      timeoutMs: timeoutFor(field === "commands" ? "command" : "cleanupCommand", suite, testStep.fields),
      runsAll: field !== "commands",
    });
  const namespace: Operation = {
    type: "namespace",
    source: testStep.at(),
    timeoutMs: timeoutFor("setupWrite", suite),
    onFailure: "stop",
  };
  return {
    ...step,
    cluster: clusterOf(testStep, reader),
    expects: testStep.fields.expectedDisruption,
    requires: await toRequirements(testStep, suite.envLabels),
    try: [
      ...(isLazy(contents) ? [namespace] : []),
      ...beginning,
      ...toDeletes(testStep, explicitTimeout("delete", suite, testStep.fields) ?? wait.timeoutMs),
      ...(await commands("commands")),
      ...applies,
      ...(await toRejections(testStep, applyMs, reader)),
      ...waits,
    ],
    finally: await commands("finally"),
    afterCase: await commands("afterCase"),
  };
}

function withAttachedChecks(wait: Wait, attachments: Attachment[]): Operation[] {
  const makers = attachments.flatMap(({ checks }) => checks ?? []);
  if (makers.length === 0) return wait.checks.length > 0 ? [wait] : [];
  const build = async (runtime: Runtime) => {
    const attached = await Promise.all(makers.map((make) => make(runtime)));
    return [{ ...wait, checks: [...wait.checks, ...attached.flat()] }];
  };
  return [{ type: "deferred", build, timeoutMs: wait.timeoutMs, onFailure: "stop", onlyIfPassing: true }];
}

export const isLazy = ({ testStep }: StepContents): boolean => testStep?.fields.kubeconfigLoading === "Lazy";

function clusterOf({ fields, at }: Decoded<StepFields>, { directory }: CaseReader): ClusterRef | undefined {
  if (!fields.kubeconfig) return fields.context ? { context: fields.context, source: at("context") } : undefined;
  const kubeconfig = pathFrom(directory, expand(fields.kubeconfig, process.env));
  return { kubeconfig, context: fields.context || undefined, source: at("kubeconfig") };
}
