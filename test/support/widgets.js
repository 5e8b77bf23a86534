// A CRD with one of each kind of field that lint and coverage must tell apart.
import { crdOf } from "./crds.js";

const text = { type: "string" };
const whole = { type: "integer" };
const object = (properties, more) => ({ type: "object", properties, ...more });
const list = (items) => ({ type: "array", items });
const map = (additionalProperties) => ({ type: "object", additionalProperties });
const intOrString = { anyOf: [whole, text], "x-kubernetes-int-or-string": true };

export const widgetSchema = object({
  spec: object(
    {
      image: text,
      replicas: { ...whole, default: 1 },
      tier: { ...text, enum: ["Gold", "Silver", "Bronze"] },
      zone: { ...text, "x-kubernetes-validations": [{ rule: "self == oldSelf" }] },
      paused: { type: "boolean" },
      port: intOrString,
      config: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
      resources: object({ limits: map(intOrString), requests: map(intOrString) }),
      users: list(object({ name: text, quota: whole })),
    },
    { required: ["image"] },
  ),
  status: object({
    phase: text,
    readyReplicas: whole,
    url: text,
    members: list(object({ name: text, ready: { type: "boolean" } })),
    conditions: list(object({ type: text, status: text, reason: text, message: text, lastTransitionTime: text })),
  }),
});

export function widgetCrd(group = "example.com", schema = widgetSchema) {
  const names = { kind: "Widget", plural: "widgets", shortNames: ["wd"] };
  return crdOf(group, "Widget", { names, schema, versions: ["v1", { name: "v1alpha1", served: false }] });
}
