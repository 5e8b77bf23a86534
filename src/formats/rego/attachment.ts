// `NN-name.rego` as an assertion of a kuttl step.
import { RegoCheck } from "../../checks/rego/check.ts";
import { sourceOfName, startOf } from "../../checks/rego/module.ts";
import { Program, type Tests } from "../../checks/rego/program.ts";
import { formatSource, UserError } from "../../data/errors.ts";
import { getString } from "../../data/json.ts";
import { Failure } from "../../data/problem.ts";
import { didYouMean } from "../../data/spelling.ts";
import type { Attachment, AttachmentContext } from "../../plan/attachments.ts";
import type { Operation } from "../../plan/plan.ts";
import type { Runtime } from "../../plan/runtime.ts";
import { paramsEntry } from "./params.ts";
import { readModule } from "./policies.ts";
import { Resources, requireUnserved } from "./resources.ts";

/** `opa` is the program's path. */
export async function toAttachment(
  file: string,
  opa: string,
  { warn, signal }: AttachmentContext,
): Promise<Attachment> {
  const module = readModule(file);
  const sources = { opa, checks: [module] };
  // Compiled now too, so that a mistake is found before the case applies anything, and by `lint`.
  await Program.vet(sources, warn, signal).catch((error) => {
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
      const resources = new Resources([namespace], true);
      const starting = Program.start(sources, () => {}, runtime.signal);
      release = async () => (await starting).stop();
      runtime.atEnd(release);
      const [program] = await Promise.all([starting, resources.discover(runtime)]);
      const tests = program.testsOf(module);
      await watchWhatItNames(tests, resources, runtime);
      const { queries, entries } = resources.select(tests.reads);
      const params = paramsEntry({ namespace });
      check = new RegoCheck(program, tests, {
        queries,
        data: (views) => [params, ...entries(views)],
        suspects: () => resources.objects.filter((object) => getString(object, "metadata", "namespace") === namespace),
      });
      return [check.probe];
    },
    operations: [{ ...common, type: "deferred", build: conclude }],
  };
}

/** A case fails to load with one error. */
function asUserError({ problems }: Failure): UserError {
  const lines = problems.flatMap(({ message, source, notes = [] }, i) => [
    i > 0 && source ? `${formatSource(source)}: ${message}` : message,
    ...notes,
  ]);
  return new UserError(lines.join("\n"), problems[0]?.source);
}

/** A step has no --watch. Where a reference does not spell its plural out, any string in the file may be it. */
async function watchWhatItNames({ module, strings, reads }: Tests, resources: Resources, runtime: Runtime) {
  if (reads.length === 0) return;
  const { plurals } = resources;
  const pluralsIn = (texts: Iterable<string | undefined>) =>
    [...texts].flatMap((one) => (one && plurals.has(one) ? one : []));
  const direct = reads.map((keys) => pluralsIn(keys.slice(0, 2)));
  const named = direct.every((found) => found.length > 0) ? [...new Set(direct.flat())] : pluralsIn(strings);
  await Promise.all(named.map((plural) => resources.watchPlural(plural, runtime)));
  const warnAt = (key: string, message: string) => runtime.warn(message, sourceOfName(module, key));
  let hasAdvice = false;
  for (const [first, second] of reads) {
    if (first && resources.isNamespaced(first) && runtime.namespace !== "default") {
      const advice = `the case's are in data.resources[data.test.params.namespace].${first}`;
      warnAt(first, `data.resources.${first} holds those of the namespace default; ${advice}`);
    }
    const keys = [first, second].filter((key) => key !== undefined);
    const last = named.length === 0 ? keys.at(-1) : second;
    if (last && !keys.some((one) => plurals.has(one))) requireUnserved(last, runtime, sourceOfName(module, last));
    const key = keys.some((one) => plurals.has(one)) ? undefined : keys.find((one) => didYouMean(one, plurals));
    if (key) warnAt(key, `the cluster has no resource "${key}"${didYouMean(key, plurals)}`);
    hasAdvice ||= key !== undefined;
  }
  if (named.length === 0 && !hasAdvice) {
    warnAt("resources", "this Rego names no resource that the cluster has, such as pods, so it sees no objects");
  }
}
