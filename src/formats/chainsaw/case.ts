// One run of a Test as a plan. All of it is compiled before any of it runs.

import { fromFile, testInfo, timeoutsInfo } from "../../checks/tree/index.ts";
import type { JsonMap } from "../../data/json.ts";
import { nameOf } from "../../data/objects.ts";
import type { Case } from "../../plan/plan.ts";
import type { Reader } from "../common/files.ts";
import { compileBindings, compileEntry } from "./bindings.ts";
import { Context, Link } from "./context.ts";
import { fieldOf, given, itemsOf, type Part } from "./documents.ts";
import { compileNamespace, plainNamespace } from "./namespace.ts";
import type { Site } from "./operations/action.ts";
import { cleanupTimeoutOf, inherit, suiteOptions } from "./options.ts";
import type { TestFields } from "./schema.ts";
import type { Settings } from "./settings.ts";
import { compileStep } from "./step.ts";
import { checkUnusedFiles } from "./unused-files.ts";

export interface TestRun {
  test: Part<TestFields>;
  directory: string;
  /** Both count from 1. `scenarioId` is 0 without scenarios. */
  id: number;
  scenarioId: number;
  /** The suite's namespace, once its template has had its say. */
  sharedNamespace(): string | undefined;
}

// Chainsaw sets no limit on it.
export const namespaceCreationMs = 30_000;

export function rootContext(link: Link, settings: Settings): Context {
  const { timeouts } = suiteOptions(settings);
  const context = new Context(link).with("values", fromFile(settings.values)).with("timeouts", timeoutsInfo(timeouts));
  return settings.hasCluster ? context.on(undefined) : context;
}

export async function loadCase(run: TestRun, namespace: string, settings: Settings, reader: Reader): Promise<Case> {
  const { test, directory, id, scenarioId } = run;
  const spec = fieldOf(test, "spec");
  const outer = { ...suiteOptions(settings), directory };
  const options = inherit(outer, spec);
  const site: Site = {
    ...reader,
    options,
    mayNotRun: false,
    files: [test.at().file],
    programs: [],
    manifests: [],
    objects: [],
    absent: [],
  };
  if (spec.fields.failFast !== undefined)
    reader.warn("a Test's failFast has no effect, as in Chainsaw", spec.at("failFast"));

  // The test's own compiler takes over only after these two.
  const scenario = itemsOf(fieldOf(spec, "scenarios"))[scenarioId - 1];
  const bindScenario = await compileBindings(itemsOf(scenario && fieldOf(scenario, "bindings")), outer.compiler);
  const enter = await compileEntry(spec, { ...options, compiler: outer.compiler }, []);
  const ownTemplate = given(fieldOf(spec, "namespaceTemplate"));
  const { namespaceTemplateCompiler = options.compiler } = ownTemplate ? spec.fields : settings.fields;
  const makeNamespace = await compileNamespace(ownTemplate ?? settings.namespaceTemplate, namespaceTemplateCompiler);
  const bind = await compileBindings(itemsOf(fieldOf(spec, "bindings")), options.compiler);
  const isShared = !spec.fields.namespace && !!settings.fields.namespace;
  if (isShared && ownTemplate)
    reader.warn("this template is not used, since the test runs in the suite's namespace", ownTemplate.at());

  const link = new Link();
  let context = new Context(link);
  const around = { link, site, catch: [...settings.catch, ...itemsOf(fieldOf(spec, "catch"))], context: () => context };
  const steps = [];
  for (const [i, step] of itemsOf(fieldOf(spec, "steps")).entries()) steps.push(await compileStep(step, i + 1, around));
  checkUnusedFiles(test, directory, reader.warn);
  const isEmpty = spec.fields.steps.every((step) => !step.use && !step.try && !step.finally && !step.cleanup);
  const binding = link.defer(spec.at("bindings"), async () => {
    context = await bind(context);
    return [];
  });
  const isFast = spec.fields.fastNamespaceDeletion ?? settings.fields.fastNamespaceDeletion ?? settings.isBare;
  return {
    clusters: [],
    async place(runtime) {
      link.runtime = runtime;
      const info = testInfo(id, scenarioId, (test.fields.metadata ?? {}) as JsonMap);
      context = await enter(await bindScenario(rootContext(link, settings).with("test", info)));
      const manifest = isShared
        ? plainNamespace(run.sharedNamespace() ?? namespace)
        : await makeNamespace(namespace, context);
      context = context.with("namespace", nameOf(manifest));
      return { manifest, clusters: settings.hasCluster || context.cluster ? [context.cluster] : [] };
    },
    before: spec.fields.bindings?.length ? [binding] : [],
    steps: isEmpty ? [] : steps,
    // Repeats of a test may overlap, but not in one namespace.
    locks: spec.fields.namespace || isShared || ownTemplate ? [{ kind: "test", name: `${id}/${scenarioId}` }] : [],
    manifests: settings.hasCluster ? site.manifests : [],
    objects: site.objects,
    files: site.files,
    timeoutMs: namespaceCreationMs,
    cleanup: {
      when: settings.keepsFailures ? "success" : "all",
      timeoutMs: cleanupTimeoutOf(options),
      ordered: true,
      namespace: options.skipDelete && !isShared ? "kept" : isFast ? "unawaited" : undefined,
    },
    showEvents: settings.hasCluster,
  };
}
