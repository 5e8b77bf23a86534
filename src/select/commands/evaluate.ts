import { appendFileSync, writeFileSync } from "node:fs";
import { Repository } from "../../history/git.ts";
import type { Run } from "../../history/model.ts";
import { existingHistory } from "../../history/read.ts";
import { flakyTests } from "../../history/stats.ts";
import { orFail } from "../../util/errors.ts";
import type { Printer } from "../../util/printer.ts";
import { table } from "../../util/printer.ts";
import { count } from "../../util/words.ts";
import { withCurrentNames } from "../checkout/names.ts";
import { runsNeededFor } from "../confidence.ts";
import { type ConfidenceResult, type Evaluation, evaluate } from "../evaluate.ts";
import { svgPlot, textPlot } from "../plot.ts";
import { pastOf } from "../project.ts";
import { percent } from "../select.ts";
import { surroundingsOf } from "../surroundings.ts";

const budgets = [1, 5, 10, 20, 35];
const fewScoredRuns = 20;

export interface EvaluateRequest {
  history?: string;
  holdout?: number;
  confidence?: number;
  rankings?: string;
  plot?: string;
  json?: boolean;
}

export async function evaluateHistory(request: EvaluateRequest, printer: Printer): Promise<void> {
  const { holdout = 0.4, rankings, plot } = request;
  const stored = existingHistory(request.history);
  const surroundings = await surroundingsOf(await Repository.around("."));
  const history = withCurrentNames(stored, surroundings.checkout);
  const evidence = pastOf(history, surroundings);
  const quotedIds = history.tests.map(({ id }) => JSON.stringify(id));
  let saveRanking: typeof appendFileSync = writeFileSync;
  const onRanking = (run: Run, order: number[]) => {
    if (rankings === undefined) return;
    const line = `{"run":${JSON.stringify(run.id)},"tests":[${order.map((test) => quotedIds[test])}]}\n`;
    save(rankings, line, saveRanking);
    saveRanking = appendFileSync;
  };
  const confidences = request.confidence === undefined ? [0.9, 0.95] : [request.confidence];
  const evaluation = evaluate(evidence, { holdout, confidences, isFlaky: flakyTests(history), onRanking });
  if (plot !== undefined) save(plot, svgPlot(evaluation), writeFileSync);
  if (request.json) printer.writeJson(JSON.stringify(evaluation));
  else printer.print(describe(evaluation));
}

function save(file: string, text: string, how: typeof appendFileSync): void {
  orFail("cannot write the file", () => how(file, text), { file });
}

const whole = (share = 0) => `${Math.round(100 * share)}%`;

function describe(evaluation: Evaluation): string[] {
  const { runs, tests, holdoutRuns, scoredRuns, failures, rankers, flaky, steady } = evaluation;
  const head = budgets.map((budget) => `${budget}%`);
  const at = (curve: number[]) => budgets.map((budget) => whole(curve[budget]));
  const apfds = rankers.map(({ name, apfd, apfdMargin }) => [name, apfd.toFixed(3), apfdMargin?.toFixed(3) ?? ""]);
  const caught = table(
    [["", "APFD", "±", ...head], ...rankers.map(({ runsCaught }, i) => [...(apfds[i] ?? []), ...at(runsCaught)])],
    0,
  );
  const recalled = table([head, ...rankers.map(({ failureRecall }) => at(failureRecall))], -1);
  const titles = `${"failing runs caught".padStart(caught[0]?.length ?? 0)}   ${"failures caught".padStart(recalled[0]?.length ?? 0)}`;
  return [
    `Replayed ${count(runs, "run")} of ${count(tests, "test")}. The latest ${holdoutRuns} hold ${count(scoredRuns, "failing run")}, with ${count(failures, "failure")}.`,
    ...(scoredRuns < fewScoredRuns
      ? [`That is too little history to trust these figures: they need ${fewScoredRuns} failing runs or more.`]
      : []),
    "",
    titles,
    ...caught.map((line, i) => `${line}   ${recalled[i]}`),
    "",
    ...textPlot(evaluation),
    "",
    ...evaluation.confidence.map(describeConfidence),
    ...(flaky.apfd === undefined
      ? []
      : [
          `APFD is ${flaky.apfd.toFixed(3)} for the ${count(flaky.failures, "failure")} of flaky tests, and ${steady.apfd?.toFixed(3) ?? "unknown"} for the other ${steady.failures}.`,
        ]),
  ];
}

function describeConfidence({ asked, runs, runsCaught, testsRun }: ConfidenceResult): string {
  const start = `Asked for ${percent(asked)} confidence, it`;
  if (runs > 0)
    return `${start} caught ${whole(runsCaught)} of ${count(runs, "failing run")} with ${whole(testsRun)} of the tests.`;
  return `${start} claims none and selects every test${asked < 1 ? `: that needs ${runsNeededFor(asked)} earlier failing runs` : ""}.`;
}
