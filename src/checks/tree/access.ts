import { everyNamespace, type Query } from "../../data/objects.ts";
import type { ClusterAccess } from "../../languages/jmespath/run.ts";
import type { Runtime } from "../../plan/runtime.ts";
import { UserError } from "../../util/errors.ts";

/** The cluster as the x_k8s_* functions ask it. `runtime` is called for each question. */
export function accessTo(runtime: () => Runtime): ClusterAccess {
  const requireServed = async (query: Query) => {
    const served = await runtime().served(query);
    if (served) return served;
    throw new UserError(`the cluster does not serve ${query.kind} in ${query.apiVersion}`);
  };
  return {
    async get(query) {
      const { namespaced } = await requireServed(query);
      if (namespaced && !query.namespace) throw new UserError(`a ${query.kind} needs a namespace`);
      return (await runtime().read(query))[0];
    },
    async list(query) {
      await requireServed(query);
      return runtime().read({ ...query, namespace: query.namespace ?? everyNamespace });
    },
    resourceExists: async (apiVersion, kind) => (await runtime().served({ apiVersion, kind })) !== undefined,
    serverVersion: () => runtime().get("/version"),
  };
}
