// A case's folder as a plan. All steps load before any runs.
import { basename, join } from "node:path";
import { newSeed } from "../../console/machine/random.ts";
import { stringifyJson } from "../../data/json.ts";
import type { Case } from "../../plan/plan.ts";
import { toCommandOperations } from "./commands.ts";
import { stepNameMeant } from "./file-names.ts";
import type { CaseReader } from "./reading.ts";
import { toMs } from "./schema-parts.ts";
import { isLazy, toStep } from "./step.ts";
import { emptyStep, readStep, type StepContents } from "./step-contents.ts";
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
  const read = new Map<number, StepContents>();
  for (const [index, stepFiles] of files.steps) read.set(index, await readStep(stepFiles, reader));
  await readOthers(files.others, read, reader);
  for (const [index, contents] of [...read].sort(([a], [b]) => a - b)) {
    const spelt = files.steps
      .get(index)
      ?.find((file) => file.index === index)
      ?.name.split("-")[0];
    const step = await toStep(spelt ?? String(index), contents, reader);
    plan.isUnitTest ||= contents.testStep?.fields.unitTest;
    plan.steps.push(step);
    if (step.cluster && !isLazy(contents)) plan.clusters.push(step.cluster);
  }
  if (plan.steps.length === 0 && !basename(directory).startsWith(".")) {
    warn("this case has no steps, so it tests nothing; step files are named like 00-install.yaml", { file: directory });
  }
  return plan;
}

/** Of the files that kuttl would ignore, adds those of other formats to their steps, and warns of the misnamed. */
async function readOthers(names: string[], steps: Map<number, StepContents>, reader: CaseReader): Promise<void> {
  const { directory, settings, warn, signal } = reader;
  if (names.length === 0) return;
  const own = [...steps.values()].flatMap(({ testStep, testAsserts }) => [testStep, ...testAsserts]);
  const mentions = stringifyJson(own.map((one) => one?.manifest.value ?? null));
  const context = { directory, warn, signal, strict: settings.fields.strict ?? false, seed: newSeed() };
  // A file that a step lists, or hands to a command, is data, and is named as its author wanted.
  for (const name of names.filter((one) => !mentions.includes(one))) {
    const file = join(directory, name);
    const [suffix = "", load] = Object.entries(settings.attachments ?? {}).find(([end]) => name.endsWith(end)) ?? [];
    const [, digits, title = ""] = /^(\d+)-(.+)$/s.exec(name.slice(0, -suffix.length)) ?? [];
    if (load && digits !== undefined) {
      const contents = steps.get(Number(digits)) ?? emptyStep();
      steps.set(Number(digits), contents);
      reader.files.push(file);
      contents.title ||= title;
      contents.attachments.push(await load(file, context));
      continue;
    }
    const meant = stepNameMeant(name)?.replace(/-console\.yaml$/, ".console.yaml");
    if (meant) warn(`this file is not a step, so it is ignored; did you mean "${meant}"?`, { file });
  }
}
