import { withoutSecrets } from "../data/values.ts";
import { withTimeout } from "../util/time.ts";
import type { Scope } from "./scope.ts";

const readTimeoutMs = 5000;
const maxObjects = 200;

/** Records the objects that the case applied, as they are after its last step. */
export async function recordFinalState(scope: Scope): Promise<void> {
  const written = [...scope.written.values()].slice(0, maxObjects);
  if (scope.case === undefined || written.length === 0 || scope.signal.aborted) return;
  const found = await withTimeout(readTimeoutMs, scope.signal, (signal) =>
    Promise.all(written.map(({ cluster, query }) => cluster.client.get(query, signal).catch(() => undefined))),
  );
  const objects = found.filter((object) => object !== undefined);
  for (const object of objects) scope.run.secrets.learnFrom(object);
  scope.run.emit({ type: "final-state", case: scope.case, objects: objects.map(withoutSecrets) });
}
