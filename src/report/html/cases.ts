// A case as the page shows it.
import { DUMP_SCHEMA, dump, intCoreTag, intYaml11Tag } from "js-yaml";
import { formatPath, type JsonMap } from "../../data/json.ts";
import { formatObject } from "../../data/objects.ts";
import type { Explanation, Problem } from "../../data/problem.ts";
import { type CaseState, durationOf, type RunState, type StepState, statusOf } from "../../record/run-state.ts";
import { formatSource } from "../../util/errors.ts";
import { titleOf } from "../problems.ts";
import type { PageCase, PageField, PageProblem, PageStep } from "./model.ts";

const withLongIntegers = DUMP_SCHEMA.withTags({
  ...intYaml11Tag,
  checkPattern: (text) => intYaml11Tag.checkPattern(text) || intCoreTag.checkPattern(text),
  identify: (value) => typeof value === "bigint" || intYaml11Tag.identify(value),
});

export const sinceStart = (run: RunState, at: number): number => Math.round((at - run.startedAt) * 10) / 10;

/** Without its log and objects, which only the events have. */
export function pageCase(state: CaseState, run: RunState, name: string): PageCase {
  const { id, directory, rerun, reason, namespace, startedAt } = state;
  const end = state.finishedAt ?? run.now;
  const attempts = [...state.earlierAttempts, state.steps]
    .filter((steps) => steps.length > 0)
    .map((steps) => steps.map((step, i) => pageStep(step, run, steps[i + 1]?.startedAt ?? end)));
  const from = state.earlierAttempts[0]?.[0]?.startedAt ?? startedAt;
  return {
    ...{ id, name, directory, rerun, reason, namespace, attempts },
    status: statusOf(state),
    startedAt: startedAt === undefined ? undefined : sinceStart(run, startedAt),
    duration: durationOf(state, run.now),
    span: from === undefined ? undefined : { from: sinceStart(run, from), to: sinceStart(run, end) },
    log: { entries: [], dropped: 0 },
    objects: [],
  };
}

export function pageObjects(objects: JsonMap[]): PageCase["objects"] {
  return objects.map((object) => ({
    title: formatObject(object),
    yaml: dump(object, { schema: withLongIntegers, lineWidth: -1 }),
  }));
}

function pageStep(step: StepState, run: RunState, cutShortAt: number): PageStep {
  const { role, assertions, skipped, problems, explanation, finishedAt } = step;
  const outcome = finishedAt === undefined ? "interrupted" : skipped === undefined ? "passed" : "skipped";
  return {
    ...{ role, assertions, skipped },
    title: titleOf(step),
    status: problems.length > 0 ? "failed" : outcome,
    from: sinceStart(run, step.startedAt),
    to: sinceStart(run, finishedAt ?? cutShortAt),
    problems: problems.map(pageProblem),
    cause: explanation?.cause,
    evidence: explanation?.sections.map(pageEvidence) ?? [],
  };
}

// A step's explanation keeps this much of a log, and does not say whether there was more.
const excerptLength = 200;

function pageEvidence({ title, lines }: Explanation["sections"][number]): PageStep["evidence"][number] {
  const mayBeCut = title.startsWith("log of ") && lines.length >= excerptLength;
  return { title: mayBeCut ? `${title}: only the last ${lines.length} lines` : title, lines };
}

export function pageProblem({ message, source, differences = [], history, notes = [], output }: Problem): PageProblem {
  const histories = new Map(history?.map(({ path, values }) => [formatPath(path), values]));
  const differing = differences.map(
    ({ path, line, expected, actual, hint }): PageField => ({
      path: formatPath(path),
      difference: { source: source && line ? formatSource({ ...source, line }) : undefined, expected, actual, hint },
      history: histories.get(formatPath(path)) ?? [],
    }),
  );
  for (const { path } of differing) histories.delete(path);
  const others = [...histories].flatMap(([path, values]) => (values.length > 1 ? { path, history: values } : []));
  return { message, source: source && formatSource(source), fields: [...differing, ...others], notes, output };
}
