// A project around widget-operator.js, in an API group of its own, since the clusters are shared.
import { fileURLToPath } from "node:url";
import { unique } from "../../support/api.js";
import { v1 } from "../../support/cli.js";
import { crdOf } from "../../support/crds.js";

const program = fileURLToPath(new URL("widget-operator.js", import.meta.url));
const rbac = { apiVersion: "rbac.authorization.k8s.io/v1" };
const object = (properties) => ({ type: "object", properties });
const text = { type: "string" };

export function widgets({ account = unique("op"), rules = [], controller, suite } = {}) {
  const group = `${unique("widgets")}.example.com`;
  const schema = object({
    spec: object({ bug: text, size: { type: "integer" } }),
    status: object({ phase: text }),
  });
  const files = {
    "seatrial.yaml": v1.testSuite({
      testDirs: ["t"],
      crdDir: "crds",
      controllers: [
        {
          ...{ name: "op", command: `"${process.execPath}" "${program}"`, ready: { log: "watching" } },
          ...{ ...controller, env: { GROUP: group, ...controller?.env } },
        },
      ],
      ...suite,
    }),
    "crds/widgets.yaml": crdOf(group, "Widget", { schema, hasStatus: true }),
    "config/rbac/role.yaml": {
      ...{ ...rbac, kind: "ClusterRole", metadata: { name: "manager-role" } },
      rules: [
        { apiGroups: [group], resources: ["widgets", "widgets/status"], verbs: ["watch", "update", "patch"] },
        { apiGroups: [""], resources: ["configmaps", "secrets"], verbs: ["create", "patch"] },
        ...rules,
      ],
    },
    "config/rbac/binding.yaml": {
      ...{ ...rbac, kind: "ClusterRoleBinding", metadata: { name: "manager" } },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "manager-role" },
      subjects: [{ kind: "ServiceAccount", name: account, namespace: "system" }],
    },
  };
  const widget = (fields, name = "w") => ({ apiVersion: `${group}/v1`, kind: "Widget", metadata: { name }, ...fields });
  return { files, group, account, widget };
}
