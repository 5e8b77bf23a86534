// The objects of a file whose TestAssert says `trees: true`.
import type { Manifest } from "../../checks/differences.ts";
import {
  Bindings,
  clientOf,
  compileExpectation,
  configOf,
  fromFile,
  type Judging,
  treeCheck,
} from "../../checks/tree/index.ts";
import { Failure } from "../../data/problem.ts";
import type { Check } from "../../plan/checks.ts";
import { UserError } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import type { CaseReader } from "./reading.ts";

export async function toTreeCheck(
  { value, sourceOf }: Manifest,
  rules: Pick<Judging, "wanted" | "all" | "count" | "failsAtOnce" | "allowsStale">,
  { namespace, settings }: CaseReader,
): Promise<Check> {
  const source = sourceOf([]);
  const bindings = Bindings.empty
    .with("namespace", namespace)
    .with("values", fromFile(settings.templateVars))
    .with("client", clientOf())
    .with("config", configOf());
  const expectation = await compileExpectation(value, sourceOf, "jp");
  const unknown = [...expectation.variables].find((name) => !bindings.get(name));
  if (unknown) throw new UserError(`$${unknown} is not defined${didYouMean(unknown, bindings.names())}`, source);
  const target = await expectation.resolve(bindings).catch((error) => {
    throw error instanceof Failure ? new UserError(error.message, error.problems[0]?.source ?? source) : error;
  });
  return treeCheck(target, { ...rules, bindings, source });
}
