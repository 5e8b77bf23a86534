// A pod in the namespace of another case, of this run or any other, is that case's own and says nothing of this one.
import type { JsonMap } from "../../data/json.ts";
import { labelsOf, namespaceQuery, queryFor, runLabel } from "../../data/objects.ts";
import { clusterOf, type Scope } from "../scope.ts";

export async function isOfAnotherCase(pod: JsonMap, scope: Scope): Promise<boolean> {
  const { namespace = scope.namespace } = queryFor(pod);
  if (namespace === scope.namespace) return false;
  const found = await clusterOf(scope).client.peek(namespaceQuery(namespace), scope.signal);
  return !!found && labelsOf(found)?.[runLabel] !== undefined;
}
