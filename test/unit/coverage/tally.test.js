import { expect, test, vi } from "vitest";
import { deriveSchemas } from "../../../scripts/kubernetes-schemas.js";
import { Tally } from "../../../src/coverage/tally.ts";
import { ownWrite, watchedWrite } from "../../../src/coverage/writes.ts";

vi.mock("virtual:kubernetes-schemas", async () => ({
  default: (await import("../../../scripts/kubernetes-schemas.js")).deriveSchemas(),
}));

const { definitions } = deriveSchemas();
const text = { type: "string" };
const object = (properties) => ({ type: "object", properties });
const tallyOf = (properties) => new Tally("a.io/v1", "A", object({ spec: object(properties) }));

/** As controller-gen writes a Kubernetes type into a CRD. */
function inlined(schema) {
  if (schema.$ref) return inlined(definitions[schema.$ref]);
  return Object.fromEntries(
    Object.entries(schema).map(([key, part]) => [key, part.constructor === Object ? inlined(part) : part]),
  );
}

test("an embedded Kubernetes type is one field, also from another release, and the operator's own types are not", () => {
  const core = (name) => inlined({ $ref: `ApiCoreV1${name}` });
  const { lifecycle: _, resizePolicy: __, ...older } = core("Container").properties;
  const tally = tallyOf({
    template: core("PodTemplateSpec"),
    affinity: core("Affinity"),
    tolerations: { type: "array", items: core("Toleration") },
    sidecar: object({ ...older, future: text }),
    own: object({ name: text, value: text }),
    zones: {
      type: "object",
      additionalProperties: object({ image: text, name: text, resources: core("ResourceRequirements") }),
    },
  });
  expect(tally.result().spec.map(({ path }) => path.slice("spec.".length))).toEqual([
    ...["template", "affinity", "tolerations", "sidecar", "own.name", "own.value"],
    ...["zones.*.image", "zones.*.name", "zones.*.resources"],
  ]);
});

test("a field with a default is removed with the optional block that holds it, and set by naming the default", () => {
  const tally = tallyOf({ mode: { ...text, default: "a" }, metrics: object({ path: { ...text, default: "/" } }) });
  const before = { spec: { mode: "a", metrics: { path: "/" } } };
  tally.addWrite(ownWrite({ spec: { mode: "a", metrics: null } }, "merge", { spec: { mode: "a" } }, before));
  expect(tally.result().spec).toEqual([
    { path: "spec.mode", set: true, changed: false },
    { path: "spec.metrics.path", set: false, changed: false, removed: true },
  ]);
});

test.for([
  [true, true],
  [false, false],
])("dropping %s with no trace of who did counts as a removal: %s", ([value, removed]) => {
  const tally = tallyOf({ on: { type: "boolean" } });
  const metadata = { managedFields: [{ manager: "kubectl-create", fieldsV1: { "f:spec": { "f:on": {} } } }] };
  tally.addWrite(watchedWrite({ spec: {} }, { metadata, spec: { on: value } }));
  expect(tally.result().spec[0].removed).toBe(removed);
});
