// A case's folder as a plan. All steps load before any runs.
import { basename, join } from "node:path";
import { stringifyJson } from "../../data/json.ts";
import type { Case } from "../../plan/plan.ts";
import { stepNameMeant } from "./file-names.ts";
import { timeoutOf } from "./settings.ts";
import { isLazy, toStep } from "./step.ts";
import { type CaseReader, readStep, type StepContents } from "./step-contents.ts";
import { findStepFiles } from "./step-files.ts";

export async function loadCase(reader: CaseReader, isIgnored: (name: string) => boolean): Promise<Case> {
  const { directory, settings, warn } = reader;
  const { fields } = settings;
  const files = findStepFiles(directory, isIgnored);
  const plan: Case = {
    clusters: [undefined],
    steps: [],
    timeoutMs: timeoutOf(fields),
    cleanUp: !fields.skipDelete,
    showEvents: !fields.suppress?.includes("events"),
  };
  const read: StepContents[] = [];
  for (const [index, stepFiles] of files.steps) {
    const contents = await readStep(stepFiles, reader);
    const spelt = stepFiles.find((file) => file.index === index)?.name.split("-")[0];
    const step = await toStep(spelt ?? String(index), contents, reader);
    read.push(contents);
    plan.steps.push(step);
    if (step.cluster && !isLazy(contents)) plan.clusters.push(step.cluster);
  }
  warnOfMisnamed(files.others, read, reader);
  if (plan.steps.length === 0 && !basename(directory).startsWith(".")) {
    warn("this case has no steps, so it tests nothing; step files are named like 00-install.yaml", { file: directory });
  }
  return plan;
}

function warnOfMisnamed(names: string[], steps: StepContents[], { directory, warn }: CaseReader): void {
  let mentions: string | undefined;
  for (const name of names) {
    const meant = stepNameMeant(name);
    if (!meant) continue;
    // A file that a step lists, or hands to a command, is named as its author wanted.
    mentions ??= stringifyJson(
      steps.flatMap(({ testStep, testAssert }) => [
        testStep?.manifest.value ?? null,
        testAssert?.manifest.value ?? null,
      ]),
    );
    if (mentions.includes(name)) continue;
    warn(`this file is not a step, so it is ignored; did you mean "${meant}"?`, { file: join(directory, name) });
  }
}
