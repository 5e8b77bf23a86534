import { unlessAborted } from "../../util/time.ts";
import type { BuiltIn } from "../framework/context.ts";
import { budgetPhases, DisruptionBudget } from "../sampling/budget.ts";
import { apiProbe, type ConnectionUse, connections } from "../sampling/probes.ts";
import { Sampler } from "../sampling/sampler.ts";

const checkOf = (use: ConnectionUse) => ({
  name: `the API server stays up on ${use} connections`,
  heading: `the API server was down on ${use} connections`,
});

/** New and reused connections fail for different reasons, so each has a sampler. */
export function apiDisruption(): BuiltIn {
  const budgets: DisruptionBudget[] = [];
  return {
    checks: connections.map(checkOf),
    ...budgetPhases(budgets),
    startCollection(context) {
      const { host, settings, watches, signal } = context;
      const { credentials } = host.client.connection;
      const ready = watches.deferredStart.then(() => credentials.current());
      for (const use of connections) {
        const target = {
          check: checkOf(use),
          backend: `kube-api-${use}-connections`,
          locator: { name: "kube-api", connection: use },
          budgetMs: settings.thresholds.disruption,
        };
        const budget = new DisruptionBudget(target, context);
        const sampler = new Sampler(apiProbe(host.access, credentials, use, signal), settings.sampleMs, budget);
        budgets.push(budget);
        context.background(unlessAborted(ready, signal).then(() => sampler.run(signal)));
      }
    },
  };
}
