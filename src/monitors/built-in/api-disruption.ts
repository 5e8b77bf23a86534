import { unlessAborted } from "../../util/time.ts";
import type { BuiltIn } from "../framework/context.ts";
import { Budget, writeTotals } from "../sampling/budget.ts";
import { apiProbe, type ConnectionUse, connections } from "../sampling/probes.ts";
import { Sampler } from "../sampling/sampler.ts";

const checkOf = (use: ConnectionUse) => `the API server stays up on ${use} connections`;

/** A dead listener and a severed connection are different faults, so each has a sampler. */
export function apiDisruption(): BuiltIn {
  const budgets: Budget[] = [];
  return {
    checks: connections.map(checkOf),
    whenDisruptive: "observe",
    startCollection(context) {
      const { host, settings, watches, signal } = context;
      const { credentials } = host.client.connection;
      const ready = watches.atLeisure.then(() => credentials.current());
      for (const use of connections) {
        const target = {
          check: checkOf(use),
          backend: `kube-api-${use}-connections`,
          complaint: `the API server was down on ${use} connections`,
          locator: { name: "kube-api", connection: use },
          budgetMs: settings.thresholds.disruption,
        };
        const budget = new Budget(target, context);
        const sampler = new Sampler(apiProbe(host.access, credentials, use, signal), settings.sampleMs, budget);
        budgets.push(budget);
        context.background(unlessAborted(ready, signal).then(() => sampler.run(signal)));
      }
    },
    evaluate() {
      for (const budget of budgets) budget.conclude();
    },
    writeContentToStorage: (_, directory) => writeTotals(budgets, directory),
  };
}
