// An operator that runs in the cluster. Its pod is simulated, with a log that the test gives it.
import { describeCases, fails } from "../../support/cases.js";
import { script, testAssert } from "../../support/cli.js";
import { widgets } from "./widgets.js";

const { files, widget, group } = widgets();

function operator(program, error, commands) {
  const line = `level=ERROR msg="Reconciler error" namespace=NAMESPACE err=${JSON.stringify(error)}`;
  const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "p" } };
  // Only what the operator logs during the step is read.
  const logs = `kubectl -n $NAMESPACE annotate pod p seatrial/logs="$(sed s/NAMESPACE/$NAMESPACE/ log)"
    until kubectl -n $NAMESPACE logs p | grep -q ERROR; do sleep 0.1; done`;
  return {
    log: `${line}\n${line}\n`,
    "00-pod.yaml": { ...pod, spec: { containers: [{ name: "c", image: "i", command: [program] }] } },
    // The server records no field managers for an object that was created with no fields.
    "00-widget.yaml": widget({ spec: { size: 1 } }),
    "00-assert.yaml": { ...pod, status: { phase: "Running" } },
    "01-run.yaml": script(`${commands}\n${logs}`),
    "01-assert.yaml": [testAssert({ timeout: 1 }), widget({ status: { phase: "Ready" } })],
  };
}

const writesAs = (manager) => `kubectl -n $NAMESPACE label widgets.${group} w seen=yes --field-manager=${manager}`;
const lease = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata: { name: "1a2b.example.com" } };
const holdsLease = `echo '${JSON.stringify({ ...lease, spec: { holderIdentity: "p_1234" } })}' | kubectl -n $NAMESPACE create -f -`;

describeCases(
  "the log of an operator in the cluster",
  {
    "is found by the field manager": fails(
      operator("/widget-manager", "no such size", writesAs("widget-manager")),
      /cause: the operator \(Pod \S+\/p\) logged \(2 times\): no such size/,
    ),
    "is found by the lease, and a refusal in it gets its rule": fails(
      operator("/other", 'User "op" cannot create resource "jobs" in API group "batch"', holdsLease),
      "// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=create",
    ),
    "is not taken from a pod that has nothing to do with the case": fails(
      operator("/app", "unrelated", writesAs("op")),
      {
        not: "unrelated",
      },
    ),
  },
  {
    cluster: "local",
    files: { "crds/widgets.yaml": files["crds/widgets.yaml"] },
    args: ["--crd-dir=crds", "--skip-delete"],
  },
);
