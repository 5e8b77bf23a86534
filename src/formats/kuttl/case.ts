// A case's folder as a plan. All steps load before any runs.
import { basename, join } from "node:path";
import { stringifyJson } from "../../data/json.ts";
import type { Case } from "../../plan/plan.ts";
import { toCommandOperations } from "./commands.ts";
import { stepNameMeant } from "./file-names.ts";
import type { CaseReader } from "./reading.ts";
import { toMs } from "./schema-parts.ts";
import { isLazy, toStep } from "./step.ts";
import { readStep, type StepContents } from "./step-contents.ts";
import { findStepFiles } from "./step-files.ts";
import { timeoutFor } from "./timeouts.ts";

export async function loadCase(reader: CaseReader, isIgnored: (name: string) => boolean): Promise<Case> {
  const { directory, settings, warn } = reader;
  const { fields } = settings;
  const files = findStepFiles(directory, isIgnored);
  const hooks = (name: "beforeEach" | "afterEach") =>
    toCommandOperations(fields.hooks?.[name], (i) => settings.at("hooks", name, i), {
      directory: ".",
      timeoutMs: timeoutFor("command", fields),
      runsAll: name === "afterEach",
    });
  const plan: Case = {
    clusters: [undefined],
    before: await hooks("beforeEach"),
    steps: [],
    finally: await hooks("afterEach"),
    timeoutMs: timeoutFor("apply", fields),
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
  const read: StepContents[] = [];
  for (const [index, stepFiles] of files.steps) {
    const contents = await readStep(stepFiles, reader);
    const spelt = stepFiles.find((file) => file.index === index)?.name.split("-")[0];
    const step = await toStep(spelt ?? String(index), contents, reader);
    read.push(contents);
    plan.isUnitTest ||= contents.testStep?.fields.unitTest;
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
      steps.flatMap(({ testStep, testAsserts }) =>
        [testStep, ...testAsserts].map((one) => one?.manifest.value ?? null),
      ),
    );
    if (mentions.includes(name)) continue;
    warn(`this file is not a step, so it is ignored; did you mean "${meant}"?`, { file: join(directory, name) });
  }
}
