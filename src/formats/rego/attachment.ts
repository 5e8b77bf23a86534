// `NN-name.rego` as an assertion of a kuttl step.
import { RegoCheck } from "../../checks/rego/check.ts";
import { startOf } from "../../checks/rego/module.ts";
import { Program } from "../../checks/rego/program.ts";
import { getString } from "../../data/json.ts";
import { Failure } from "../../data/problem.ts";
import type { Attachment, AttachmentContext } from "../../plan/attachments.ts";
import type { Operation } from "../../plan/plan.ts";
import { formatSource, UserError } from "../../util/errors.ts";
import { Catalog } from "./catalog.ts";
import { readModule } from "./policies.ts";
import { Resources } from "./resources.ts";

/** `opa` is the program's path. */
export async function toAttachment(file: string, opa: string, { signal }: AttachmentContext): Promise<Attachment> {
  const module = readModule(file);
  const sources = { opa, checks: [module] };
  // Compiled now too, so that a mistake is found before the case applies anything, and by `lint`.
  await Program.vet(sources, signal).catch((error) => {
    throw error instanceof Failure ? asUserError(error) : error;
  });

  let check: RegoCheck | undefined;
  let release = async () => {};
  const common = { source: startOf(module), timeoutMs: Infinity, onFailure: "stop", onlyIfPassing: true } as const;
  const conclude = async (): Promise<Operation[]> => {
    await release();
    const skip = check?.last.skip;
    return skip === undefined ? [] : [{ ...common, type: "end-case", skip }];
  };
  return {
    checks: async (runtime) => {
      const { namespace } = runtime;
      const starting = Program.start(sources, runtime.signal);
      release = async () => (await starting).stop();
      runtime.atEnd(release);
      const program = await starting;
      const tests = program.testsOf(module);
      const given = { params: { namespace }, caseNamespace: namespace };
      const data = await Resources.of(tests, new Catalog([namespace]), given, runtime);
      check = new RegoCheck(program, tests, {
        data,
        candidates: () => data.objects.filter((object) => getString(object, "metadata", "namespace") === namespace),
      });
      return [check.asyncCheck];
    },
    operations: [{ ...common, type: "deferred", build: conclude }],
  };
}

/** Joins the problems, because loading a case reports a single error. */
function asUserError({ problems }: Failure): UserError {
  const lines = problems.flatMap(({ message, source, notes = [] }, i) => [
    i > 0 && source ? `${formatSource(source)}: ${message}` : message,
    ...notes,
  ]);
  return new UserError(lines.join("\n"), problems[0]?.source);
}
