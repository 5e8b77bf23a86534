import { getList, getPath, getString } from "../../data/json.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import type { Endpoint } from "../framework/settings.ts";
import { budgetPhases, DisruptionBudget, type DisruptionTarget } from "../sampling/budget.ts";
import { connections, urlProbe } from "../sampling/probes.ts";
import { Sampler } from "../sampling/sampler.ts";

const sliceKind = { apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice" };

/** The URLs and Services that the config names. */
export function endpointDisruption(context: BuiltInContext): BuiltIn {
  const { settings, signal } = context;
  const budgets: DisruptionBudget[] = [];
  const starts: (() => unknown)[] = [];
  const add = (endpoint: Endpoint, target: Omit<DisruptionTarget, "budgetMs">) => {
    const { budgetMs = settings.thresholds.disruption, startsDown } = endpoint;
    const budget = new DisruptionBudget({ ...target, budgetMs, startsDown }, context);
    budgets.push(budget);
    return budget;
  };
  for (const endpoint of settings.endpoints) {
    const { name, target } = endpoint;
    if ("service" in target) {
      const budget = add(endpoint, {
        check: { name: `${name} keeps a ready address`, heading: `${name} was down` },
        backend: name,
        locator: { name },
      });
      starts.push(() => followService(target, budget, context));
      continue;
    }
    for (const use of connections) {
      const budget = add(endpoint, {
        check: { name: `${name} stays up on ${use} connections`, heading: `${name} was down on ${use} connections` },
        backend: `${name}-${use}-connections`,
        locator: { name, connection: use },
      });
      const sampler = new Sampler(urlProbe(target, use, signal), settings.sampleMs, budget);
      starts.push(() => context.background(sampler.run(signal)));
    }
  }
  return {
    checks: budgets.map(({ target }) => target.check),
    ...budgetPhases(budgets),
    startCollection() {
      if (starts.length === 0) context.skip("the config names no endpoints");
      for (const start of starts) start();
    },
  };
}

function followService(
  target: { namespace: string; service: string },
  budget: DisruptionBudget,
  context: BuiltInContext,
): void {
  const cause = `the Service ${target.namespace}/${target.service} has no ready address`;
  const readySlices = new Set<string>();
  let downSince: number | undefined;
  const judge = (at: number, isLast = false) => {
    const isUp = readySlices.size > 0;
    if (!isUp) downSince ??= at;
    if (downSince !== undefined) budget.onOutage({ from: downSince, to: at, cause }, isUp || isLast);
    if (!isUp) return;
    downSince = undefined;
    budget.onAnswer();
  };
  const subscription = context.watches.subscribe(sliceKind, ({ type, object, uid, locator, at }) => {
    const service = getString(object, "metadata", "labels", "kubernetes.io/service-name");
    if (service !== target.service || locator.namespace !== target.namespace) return;
    // An endpoint without a ready condition counts as ready.
    const isReady = getList(object, "endpoints").some((one) => getPath(one, "conditions", "ready") !== false);
    if (isReady && type !== "deleted") readySlices.add(uid);
    else readySlices.delete(uid);
    judge(at);
  });
  const look = (isLast: boolean) => {
    if (context.watches.isInSync(sliceKind)) judge(context.now(), isLast);
    const gap = isLast && subscription.gapReason();
    if (gap) context.inconclusive(gap, budget.target.check.name);
  };
  context.every(context.settings.sampleMs, () => look(false));
  context.signal.addEventListener("abort", () => look(true));
}
