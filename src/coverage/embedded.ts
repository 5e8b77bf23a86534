// Tells a Kubernetes type that a CRD embeds from the operator's own. A CRD names no types, so it goes by the fields.

import schemas from "virtual:kubernetes-schemas";
import { getKey, getPath, isMap, type Json } from "../data/json.ts";

const fieldsOf = (schema: Json | undefined) => {
  const properties = getKey(schema, "properties");
  return Object.keys(isMap(properties) ? properties : {});
};

/** Two fields, such as a name and a value, say too little. These types have no more, or once had no more. */
const pairs = ["matchExpressions matchLabels", "limits requests", "add drop", "hostnames ip", "rollingUpdate type"];

const types = Object.entries(schemas.definitions)
  .filter(([name]) => /^(Api(Core|Apps|Batch|Autoscaling|Networking|Policy|Rbac)|ApimachineryPkgApisMeta)V/.test(name))
  .map(([, schema]) => new Set(fieldsOf(schema)))
  .filter((fields) => fields.size > 2);

export function isKubernetesType(schema: Json | undefined): boolean {
  if (getKey(schema, "x-kubernetes-embedded-resource") === true) return true;
  const own = fieldsOf(schema);
  const isTemplate = own.every((name) => ["apiVersion", "kind", "metadata", "spec", "status"].includes(name));
  if (isTemplate && own.includes("spec")) return isKubernetesType(getPath(schema, "properties", "spec"));
  if (own.length <= 2) return pairs.includes(own.sort().join(" "));
  // The CRD may come from an older Kubernetes, with fewer fields, or from a newer one, with a few more.
  return types.some((fields) => {
    const shared = own.filter((name) => fields.has(name)).length;
    return shared >= own.length * 0.9 && shared >= fields.size * (own.length === 3 ? 1 : 0.7);
  });
}
