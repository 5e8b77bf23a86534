// An entry of try, catch, finally or cleanup as an operation of the plan.
import { operationInfo } from "../../../checks/tree/index.ts";
import type { Group, OnFailure, Operation } from "../../../plan/plan.ts";
import { UserError } from "../../../util/errors.ts";
import { formatDuration, sleep } from "../../../util/time.ts";
import { compileEntry, type EntryFields, withAll } from "../bindings.ts";
import type { Context, Link } from "../context.ts";
import type { Part } from "../documents.ts";
import { inherit, type Overrides, type TimeoutName } from "../options.ts";
import { type ActionName, actionNames, type Action as Fields, type OperationFields } from "../schema.ts";
import type { ObjectActions, Site } from "./action.ts";
import { compileAssertion } from "./assert.ts";
import { compileDelete } from "./delete.ts";
import { compileDescribe, compileEvents, compileGet, compilePodLogs, compileProxy, compileWait } from "./kubectl.ts";
import { compileCommand, compileScript } from "./process.ts";
import { compileWrite } from "./write.ts";

/** Where a step's operations find their context, and leave their outputs. Empty if the step's bindings failed. */
export interface StepState {
  link: Link;
  context?: Context;
}

type Compilers = {
  [Name in ActionName]: [TimeoutName, (part: Part<Fields<Name>>, site: Site) => Promise<ObjectActions>];
};

const compilers: Compilers = {
  apply: ["apply", (part, site) => compileWrite("apply", part, site)],
  create: ["apply", (part, site) => compileWrite("create", part, site)],
  update: ["apply", (part, site) => compileWrite("update", part, site)],
  patch: ["apply", (part, site) => compileWrite("patch", part, site)],
  delete: ["delete", compileDelete],
  assert: ["assert", (part, site) => compileAssertion("assert", part, site)],
  error: ["error", (part, site) => compileAssertion("error", part, site)],
  command: ["exec", compileCommand],
  script: ["exec", compileScript],
  sleep: ["exec", compileSleep],
  wait: ["exec", compileWait],
  get: ["exec", compileGet],
  describe: ["exec", compileDescribe],
  events: ["exec", compileEvents],
  podLogs: ["exec", compilePodLogs],
  proxy: ["exec", compileProxy],
};

async function compileSleep({ fields: { duration }, at }: Part<Fields<"sleep">>): Promise<ObjectActions> {
  const build = async ({ runtime }: Context) => {
    runtime.log(`sleeping for ${formatDuration(duration)}`);
    await sleep(duration, runtime.signal);
    return [];
  };
  return async () => [{ source: at(), build }];
}

function actionOf({ fields, at }: Part<OperationFields>): ActionName {
  const [name, second] = actionNames.filter((key) => fields[key] !== undefined);
  if (!name) throw new UserError("this entry has no operation", at());
  if (second) throw new UserError(`this entry has both ${name} and ${second}; start each with its own "-"`, at(second));
  return name;
}

async function compileAction<Name extends ActionName>(name: Name, { fields, at }: Part<OperationFields>, outer: Site) {
  const [timeoutName, compile] = compilers[name];
  const own = fields[name] as Fields<Name> & EntryFields & Overrides & { timeout?: number };
  const part: Part<typeof own> = { fields: own, at: (...path) => at(name, ...path) };
  const options = inherit(outer.options, { ...part, fields: { ...own, timeouts: { [timeoutName]: own.timeout } } });
  return { enter: await compileEntry(part, options), actionsOf: await compile(part, { ...outer, options }) };
}

const group = (operations: Operation[], onFailure: OnFailure, name?: string): Group => ({
  type: "group",
  operations,
  name,
  timeoutMs: Infinity,
  onFailure,
});

/** `id` counts from 1 in its block. */
export async function compileOperation(
  part: Part<OperationFields>,
  id: number,
  onFailure: OnFailure,
  state: StepState,
  site: Site,
): Promise<Operation> {
  const name = actionOf(part);
  const { enter, actionsOf } = await compileAction(name, part, site);
  const { link } = state;
  const expand = async (atStart: Context) => {
    const attempts = (await actionsOf(atStart)).map(({ source, build }, i) => {
      const attempt = link.defer(source, async () => {
        const outer = state.context ?? atStart;
        const context = await enter(outer.with("operation", operationInfo(id, i + 1)));
        const operations = await build(context, (outputs) => {
          state.context = withAll(outer, outputs);
        });
        return operations.map((operation) => ({ ...operation, cluster: context.cluster }));
      });
      return group([attempt], "continue", name);
    });
    return [group(attempts, onFailure)];
  };
  const loading = link.defer(part.at(), async () => (state.context ? expand(state.context) : []));
  // A file that cannot be read ends a step's try, whatever continueOnError says.
  return { ...loading, onFailure: part.fields.continueOnError ? "stop" : onFailure };
}
