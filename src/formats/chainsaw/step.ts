import { join } from "node:path";
import { stepInfo } from "../../checks/tree/index.ts";
import type { Query } from "../../data/objects.ts";
import type { Operation, Step } from "../../plan/plan.ts";
import { UserError } from "../../util/errors.ts";
import { isFolder } from "../common/files.ts";
import { compileEntry } from "./bindings.ts";
import type { Context, Link } from "./context.ts";
import { decode, fieldOf, given, itemsOf, type Part, readDocuments } from "./documents.ts";
import type { Site } from "./operations/action.ts";
import { compileOperation, type StepState } from "./operations/operation.ts";
import { inherit } from "./options.ts";
import { type OperationFields, type StepFields, stepTemplate } from "./schema.ts";

/** What a test hands to its steps. */
export interface Surroundings {
  link: Link;
  site: Site;
  /** The configuration's and the test's. */
  catch: Part<OperationFields>[];
  context(): Context;
}

const blockNames = ["try", "catch", "finally", "cleanup"] as const;

export async function compileStep(part: Part<StepFields>, id: number, around: Surroundings): Promise<Step> {
  const { link } = around;
  let options = inherit(around.site.options, part);
  const { body, bindings } = withTemplate(part, around.site);
  const tried = itemsOf(fieldOf(body, "try"));
  if (tried.length === 0 && (body.fields.try || part.fields.use))
    throw new UserError("a try needs an operation in it, and a template needs a try", body.at("try"));
  if (blockNames.every((name) => !body.fields[name])) around.site.warn("this step does nothing", part.at());
  const enter = await compileEntry(part, options, bindings);
  const state: StepState = { link };
  const absent: Query[] = [];
  const compileBlock = async (name: (typeof blockNames)[number], entries: Part<OperationFields>[]) => {
    const before = options;
    const operations: Operation[] = [];
    for (const [i, entry] of entries.entries()) {
      // An operation's compiler lasts for the rest of its step.
      options = { ...options, compiler: entry.fields.compiler ?? options.compiler };
      const onFailure = name === "try" && !entry.fields.continueOnError ? "stop" : "continue";
      const site = { ...around.site, options, absent: name === "try" ? absent : [], mayNotRun: name === "catch" };
      if (site.mayNotRun) Object.assign(site, { programs: [...site.programs], manifests: [] });
      operations.push(await compileOperation(entry, i + 1, onFailure, state, site));
    }
    if (name === "catch") options = before;
    return operations;
  };
  const begin = link.defer(part.at(), async () => {
    state.context = await enter(around.context().with("step", stepInfo(id)));
    return [];
  });
  return {
    name: part.fields.name || `#${id}`,
    assertions: tried.filter(({ fields }) => fields.assert || fields.error).length,
    try: [begin, ...(await compileBlock("try", tried))],
    catch: await compileBlock("catch", [...around.catch, ...itemsOf(fieldOf(body, "catch"))]),
    catchesEarlier: true,
    absent,
    finally: await compileBlock("finally", itemsOf(fieldOf(body, "finally"))),
    cleanup: await compileBlock("cleanup", itemsOf(fieldOf(body, "cleanup"))),
    cleanupDelayMs: options.cleanupDelayMs,
  };
}

function withTemplate(part: Part<StepFields>, { options, files }: Site) {
  const own = itemsOf(fieldOf(part, "bindings"));
  const use = given(fieldOf(part, "use"));
  if (!use) return { body: part, bindings: own };
  const clash = blockNames.find((name) => part.fields[name] !== undefined);
  if (clash) throw new UserError(`a step that uses a template cannot have its own ${clash}`, part.at(clash));
  const file = join(options.directory ?? ".", use.fields.template);
  const [document, second] = isFolder(file, use.at("template")) ? [] : readDocuments(file);
  if (!document || second) throw new UserError(`${file} must be a file with one StepTemplate`, use.at("template"));
  files.push(file);
  const body: Part<StepFields> = fieldOf(decode(document, stepTemplate, "StepTemplate"), "spec");
  const passed = given(fieldOf(use, "with"));
  return {
    body,
    bindings: [...own, ...itemsOf(fieldOf(body, "bindings")), ...itemsOf(passed && fieldOf(passed, "bindings"))],
  };
}
