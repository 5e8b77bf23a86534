// A rule sees what it reads, or is refused.
import { unique } from "../../support/api.js";
import { configMap } from "../../support/cli.js";
import { anything, crdOf } from "../../support/crds.js";
import { object } from "../kuttl/support.js";
import { describeDocuments, fails, passes, rego, skips } from "./support.js";

const id = unique("rego");
const group = `${id}.example.com`;
const forbids = (condition, ...more) => [rego(...more, `error = "seen" { ${condition} }`)];
const sees = (...rule) => fails(forbids(...rule), '"error": seen');
const needs = (condition) => rego(`ok { ${condition} }`, "error { not ok }");
const service = "data.resources.services.kubernetes";

describeDocuments(
  "a rule sees a kind that nothing wrote or listed",
  {
    "by its name": sees(service),
    "under the name of the namespace default": sees('data.resources["default"].services.kubernetes'),
    "in a loop over namespaces": sees("data.resources[_].services.kubernetes"),
    "in another namespace": sees('data.resources["kube-system"].configmaps[_]'),
    "in no namespace": sees('data.resources.namespaces["kube-system"]'),
    "through a policy": sees('data.lib.get("services", "kubernetes").spec'),
    "through a param": sees("data.resources[data.test.params.kind].kubernetes"),
    "by a name that it computes": sees('data.resources[concat("", ["serv", "ices"])].kubernetes'),
    "by a name that a loop picks": sees('data.resources[kind].kubernetes; kind == "services"'),
    "when there is none, as a count of 0": sees("count(data.resources.cronjobs) == 0"),
    "also in an empty namespace": sees('count(data.resources["kube-public"].cronjobs) != 3'),
    "which still has none when asked": sees('not data.resources["kube-public"].cronjobs'),
    "also beside a rule that reads the versions": sees(
      "count(data.resources.cronjobs) == 0",
      'skip { not data.resources.cronjobs[".versions"] }',
    ),
    "a value that is missing is not judged": fails(
      forbids(`${service}.spec.externalName != "a"`),
      ':1: "error" cannot be judged, since data.resources.services.kubernetes.spec.externalName is undefined',
    ),
    "nor does an error hide a missing value": fails(
      forbids(`${service}.spec.externalName != "a"; data.lib.either(1) > 0`),
      "opa could not look for undefined values",
    ),
  },
  {
    files: {
      "lib.rego": rego(
        "package lib",
        "get(kind, name) = object.get(data.resources[kind], name, {})",
        "either(x) = x",
        "either(x) = x + 1",
      ),
    },
    args: ["--check-timeout=0", "--policies=lib.rego", "--param=kind=services"],
  },
);

describeDocuments(
  "a rule is not judged on",
  {
    "a resource that never comes": fails(forbids("data.resources.doodads[_]"), 'the cluster has no resource "doodads"'),
  },
  { args: ["--check-timeout=8s"] },
);

const refused = (condition, message) => fails(forbids(condition), message);

// The timeout is longer than the tests', so each verdict here is one that needs no wait.
describeDocuments(
  "a path that is never in the store is refused",
  {
    "a singular": refused(
      "data.resources.secret.a",
      ':1: the cluster has no resource "secret"; did you mean "secrets"',
    ),
    "a kind": refused('data.resources["kube-system"].ConfigMap[_]', 'did you mean "configmaps"'),
    "a slip": refused("data.resources[_].deploymnets[_]", 'did you mean "deployments"'),
    "a slip that a function is given": refused('data.lib.get("secert", "a")', 'no resource "secert"'),
    "a slip that would skip": fails([rego('skip { not data.resources.deploymets[".versions"] }')], "did you mean"),
    "a misspelt namespace": refused('data.resources["kube-sytem"].pods[_]', 'did you mean "kube-system"'),
    "a namespace around what has none": refused('data.resources["kube-system"].nodes[_]', "read data.resources.nodes"),
    "a namespace in the name": refused('data.resources.pods["a/b"]', "read data.resources.a.pods.b"),
    "a namespace after the resource": refused('data.resources.pods["kube-system"].web', "a Pod has no field web"),
    "what cannot be listed": refused("data.resources.tokenreviews[_]", "cannot be listed"),
    "a misspelt field": refused('data.resources.pods[_].status.phse == "Failed"', /status.phse; did you mean "phase"/),
    "a list taken for a map": refused("data.resources.pods[_].spec.containers.image", "spec.containers.image"),
    "a misspelt .versions": refused('data.resources.pods[".version"]', '[".versions"]?'),
    "a misspelt last": refused("data.resources.applied.lats", 'only "last"'),
    "last before there is one": refused("data.resources.applied.last.status", "after its first object"),
    "a field that last cannot have": fails(
      [configMap(id), ...forbids("data.resources.applied.last.error")],
      "a ConfigMap has no field error",
    ),
    "a param that was not given": refused('data.test.params.imgae == "a"', /no param imgae; did you mean "image"/),
    "a param compared as a number": refused("9 > data.test.params.n", "compare to_number(data.test.params.n)"),
    "a group in place of a namespace": refused("data.resources.apps.deployments[_]", "leave out the API's group"),
    "a loop over nothing": refused("data.resources[_][_].spec", "names no resource"),
    "a count that holds the versions": refused(
      'data.resources.pods[".versions"]; count(data.resources.pods) == 0',
      "in a rule of its own",
    ),
    "but not an object or a namespace that is only absent": passes(
      forbids('data.resources.pods.none; data.resources["no-such"].pods[_].metadata.labels.any'),
    ),
    "nor a field that one of several kinds has": passes(
      forbids('kind := ["cronjobs", "jobs"][_]; data.resources[kind][_].spec.schedule == "never"'),
    ),
    "nor a param that is made a number": passes(forbids("0 > to_number(data.test.params.n)")),
    "nor a param with a default": passes(forbids('object.get(data.test.params, "strict", "") == "yes"')),
    "nor a resource that the rule asks for first": passes(
      forbids('data.resources.doodads[".versions"]; data.resources.doodads[_]'),
    ),
    "nor what a skip keeps the rules from": skips(
      forbids("data.resources.routes[_]", 'skip = "no routes" { not data.resources.routes[".versions"] }'),
      "no routes",
    ),
    "nor a kind outside its group's preferred version": passes([
      crdOf(group, "Sprocket"),
      crdOf(group, "Flywheel", { versions: ["v1alpha1"], schema: { type: "object", properties: { spec: anything } } }),
      needs('data.resources.flywheels[".versions"][0].Version == "v1alpha1"; not data.resources.flywheels.f'),
      object(`${group}/v1alpha1`, "Flywheel", "f", { spec: { any: 1 } }),
      needs("data.resources.flywheels.f.spec.any == 1"),
      ...forbids("data.resources.flywheels.f.spec.other"),
    ]),
  },
  {
    files: { "lib.rego": rego("package lib", "get(kind, name) = data.resources[kind][name]") },
    args: ["--check-timeout=10m", "--policies=lib.rego", "--param=image=a", "--param=n=1"],
  },
);
