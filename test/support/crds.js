// CRDs, in few words.
export const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
export const crdsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** A version is a name, or fields of its own. The first is stored, unless one says otherwise. */
export function crdOf(group, kind, options = {}) {
  const { plural = `${kind.toLowerCase()}s`, versions = ["v1"], schema = anything, hasStatus, ...spec } = options;
  const given = versions.map((one) => (one.name ? one : { name: one }));
  const stored = given.find(({ storage }) => storage) ?? given[0];
  const shared = {
    served: true,
    schema: { openAPIV3Schema: schema },
    ...(hasStatus && { subresources: { status: {} } }),
  };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      ...{ group, scope: "Namespaced", names: { kind, plural }, ...spec },
      versions: given.map((one) => ({ ...shared, storage: one === stored, ...one })),
    },
  };
}
