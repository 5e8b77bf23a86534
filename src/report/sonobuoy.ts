// JUnit as Sonobuoy reads it. It sees only the testcases directly in a top-level suite, and judges by those alone.

import type { RunState } from "../record/run-state.ts";
import { junitReport } from "./junit.ts";
import { type Failure, reportTree, runFailure, runSuiteOf, type TestSuite, total } from "./tree.ts";

/** What went wrong outside the cases. `trouble` stands in if the run is no pass and says nothing. */
export function runProblem(run: RunState, trouble: string | undefined): Failure | undefined {
  const own = run.status ? runFailure(run) : undefined;
  const isExplained = run.status !== undefined && run.withStatus("failed").length > 0;
  return own ?? (trouble === undefined || isExplained ? undefined : { message: trouble });
}

export function sonobuoyJunit(run: RunState, trouble: string | undefined): string {
  const tree = reportTree(run, "test");
  const suites = (tree.testsuite ?? []).slice(0, tree.failure ? -1 : undefined).flatMap(flattened);
  const failure = runProblem(run, trouble);
  if (failure) suites.push(runSuiteOf(run, failure));
  const { tests, failures } = total(suites);
  return junitReport({ ...tree, tests, failures, testsuite: suites, failure: undefined });
}

function flattened({ testsuite = [], ...suite }: TestSuite): TestSuite[] {
  const inner = testsuite.flatMap((one) => flattened({ ...one, name: `${suite.name}/${one.name}` }));
  return suite.testcase ? [suite, ...inner] : inner;
}
