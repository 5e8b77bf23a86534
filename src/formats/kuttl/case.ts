import { newSeed } from "../../console/machine/random.ts";
import type { Case } from "../../plan/plan.ts";
import { getOrInsert } from "../../util/collections.ts";
import { toMs } from "../common/schema-parts.ts";
import { toCommandOperations } from "./commands.ts";
import { reachesPastNamespace } from "./faults.ts";
import type { CaseReader } from "./reading.ts";
import { isLazy, toStep } from "./step.ts";
import { emptyStep, readStep, type StepContents } from "./step-contents.ts";
import type { CaseFiles, FileRules } from "./step-files.ts";
import { findStepFiles } from "./step-files.ts";
import { objectsOf } from "./step-objects.ts";
import { timeoutFor } from "./timeouts.ts";

export async function loadCase(reader: CaseReader, rules: FileRules): Promise<Case> {
  const { directory, settings } = reader;
  const { fields } = settings;
  const files = findStepFiles(directory, rules);
  if (files.refusal) throw files.refusal;
  const hooks = (name: "beforeEach" | "afterEach") =>
    toCommandOperations(fields.hooks?.[name], (i) => settings.at("hooks", name, i), {
      directory: ".",
      timeoutMs: timeoutFor(name === "beforeEach" ? "setupCommand" : "cleanupCommand", fields),
      runsAll: name === "afterEach",
    });
  const plan: Case = {
    clusters: [undefined],
    before: await hooks("beforeEach"),
    steps: [],
    objects: [],
    finally: await hooks("afterEach"),
    timeoutMs: timeoutFor("setupWrite", fields),
    limitMs: toMs(fields.timeouts?.case),
    cleanup: {
      when: fields.delete ?? "all",
      timeoutMs: timeoutFor("cleanup", fields),
      ordered: fields.orderedCleanup,
      strict: fields.strict,
    },
    showEvents: !fields.suppress?.includes("events"),
    files: reader.files,
  };
  const read = new Map<number, StepContents>();
  for (const [index, stepFiles] of files.steps) read.set(index, await readStep(stepFiles, reader));
  await readAttachments(files.attachments, read, reader);
  const numbers: number[] = [];
  for (const [index, contents] of [...read].sort(([a], [b]) => a - b)) {
    numbers.push(index);
    const step = await toStep(files.steps.get(index)?.[0]?.digits ?? String(index), contents, reader, numbers);
    // In a namespace that cases share, any fault could strike another's write.
    if (step.faults?.some((fault) => fields.namespace || reachesPastNamespace(fault))) plan.runsAlone = true;
    plan.isUnitTest ||= contents.testStep?.fields.unitTest;
    plan.steps.push(step);
    plan.objects?.push(...objectsOf(contents, step));
    if (step.cluster && !isLazy(contents)) plan.clusters.push(step.cluster);
  }
  if (plan.steps.every((step) => step.try.length + (step.finally?.length ?? 0) + (step.afterCase?.length ?? 0) === 0))
    plan.steps = [];
  return plan;
}

async function readAttachments(
  files: CaseFiles["attachments"],
  steps: Map<number, StepContents>,
  reader: CaseReader,
): Promise<void> {
  const { directory, settings, warn, signal } = reader;
  if (files.length === 0) return;
  const context = { directory, warn, signal, seed: newSeed() };
  for (const { path, index, title, suffix } of files) {
    const load = settings.attachments?.[suffix];
    if (!load) continue;
    const contents = getOrInsert(steps, index, emptyStep);
    reader.files.push(path);
    contents.title ||= title;
    contents.attachments.push(await load(path, context));
  }
}
