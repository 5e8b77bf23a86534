// Chainsaw's flags that need a cluster. A Test sets for itself all that it does not want from the flags.
import { inject } from "vitest";
import { describeCases, fails, passes } from "../../support/cases.js";
import { configMap } from "../../support/cli.js";
import { apply, assert, sh, withSpec } from "../chainsaw/support.js";

const timeouts = { apply: "8s", assert: "1.2s", cleanup: "1.3s", delete: "1.4s", error: "1.5s", exec: "1.6s" };

/** A Test that is patient, except for the timeout that it leaves to its flag. */
function leaving(timeout, operations, spec, step) {
  const own = Object.keys(timeouts).flatMap((name) => (name === timeout ? [] : [[name, "90s"]]));
  const defaults = { timeouts: Object.fromEntries(own), deletionPropagationPolicy: "Background" };
  return withSpec({ ...defaults, ...spec, steps: [{ try: operations, ...step }] });
}

/** A failure within these seconds. The defaults lie outside: 5 for apply, 15 for delete, and 30 for the others. */
function after(least, below) {
  const seconds = Array.from({ length: below - least }, (_, i) => least + i);
  return new RegExp(`, after (${seconds.join("|")})(\\.\\d)? s`);
}

const held = configMap("a", {}, { finalizers: ["example.com/hold"] });
const remove = { delete: { ref: { apiVersion: "v1", kind: "ConfigMap", name: "a" } } };
const labels = { a: "b" };
const deployment = (spec) => ({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "a" }, spec });
const template = { metadata: { labels }, spec: { containers: [{ name: "a", image: "a" }] } };

describeCases(
  "Chainsaw's flags",
  {
    "--apply-timeout": fails(leaving("apply", [apply(configMap("Bad Name"))]), after(8, 60)),
    "--assert-timeout": fails(leaving("assert", [assert(configMap("a"))]), after(1, 30)),
    "--cleanup-timeout": fails(leaving("cleanup", [apply(held)]), after(1, 30)),
    "--delete-timeout": fails(leaving("delete", [apply(held), remove], { skipDelete: true }), after(1, 15)),
    "--error-timeout": fails(
      leaving("error", [apply(configMap("a")), { error: { resource: configMap("a") } }]),
      after(1, 30),
    ),
    "--exec-timeout": fails(leaving("exec", [sh("sleep 60")]), "1.6 s"),
    // A bare API server has no garbage collector to finish such a deletion.
    "--deletion-propagation-policy": fails(
      leaving("delete", [apply(configMap("a")), remove], { deletionPropagationPolicy: undefined, skipDelete: true }),
      "orphan",
    ),
    "--force-termination-grace-period": passes(
      leaving("", [
        apply(deployment({ selector: { matchLabels: labels }, template })),
        assert(deployment({ template: { spec: { terminationGracePeriodSeconds: 7 } } })),
      ]),
    ),
    "--template=false": passes(
      leaving("", [
        apply(configMap("a", { k: "($namespace)" })),
        sh(`test "$(kubectl -n $NAMESPACE get configmap a -o 'jsonpath={.data.k}')" = '($namespace)'`),
      ]),
    ),
    "--cleanup-delay": passes(
      leaving("", [apply(configMap("a")), sh("date +%s > ended")], undefined, {
        cleanup: [sh("test $(($(date +%s) - $(cat ended))) -ge 3")],
      }),
    ),
    "--cluster": passes(leaving("", [apply(configMap("a"), { cluster: "other" })])),
  },
  {
    args: [
      ...["--apply-timeout", timeouts.apply, "--assert-timeout", timeouts.assert],
      ...["--cleanup-timeout", timeouts.cleanup, "--delete-timeout", timeouts.delete],
      ...["--error-timeout", timeouts.error, "--exec-timeout", timeouts.exec],
      ...["--deletion-propagation-policy=Orphan", "--force-termination-grace-period=7s", "--template=false"],
      // No namespace would ever go, so without the last flag every case would fail.
      ...["--cleanup-delay=3s", "--skip-delete=false", "--fast-namespace-deletion"],
    ],
    prepare: () => ({ args: [`--cluster=other=${inject("bareKubeconfig")}`] }),
  },
);
