import { describeCases, fails, passes } from "../../support/cases.js";
import { configMap } from "../../support/cli.js";
import { apply, assert, bind, patient, sh, soon, trying, withSpec } from "./support.js";

const one = configMap("one", { a: "1" });
const two = configMap("one", { a: "2" });
const ref = { apiVersion: "v1", kind: "ConfigMap", name: "one" };
const refused = [{ check: { "(contains($error, 'unknown field'))": true } }];
const starred = { starred: `run-${process.pid}` };
const kubectl = 'kubectl -n "$NAMESPACE"';
const later = (command) => sh(`(sleep 1; ${kubectl} ${command}) >/dev/null 2>&1 &`);

describeCases(
  "Chainsaw's operations",
  {
    "apply creates, then merges": passes(
      trying(apply(one), apply(configMap("one", { b: "2" })), assert(configMap("one", { a: "1", b: "2" }))),
    ),
    "a wrong value fails with the difference": fails(trying(apply(one), assert(two, soon)), /data\.a/),
    "apply has unknown fields refused": fails(
      trying(apply({ ...one, dta: {} }, { timeout: "15s" })),
      /unknown field "dta"/,
    ),
    "expect may ask for a refusal": passes(trying(apply({ ...one, dta: {} }, { expect: refused }))),
    "an expected refusal that never comes fails": fails(
      trying(apply(one, { expect: [{ check: { "($error != null)": true } }], timeout: "15s" })),
      "gave false",
    ),
    "an entry of expect that does not match forgives nothing": fails(
      trying({ create: { resource: { ...one, dta: {} }, expect: [{ ...refused[0], match: { kind: "Pod" } }] } }),
      "cannot create",
    ),
    "apply tries again until the server accepts": passes(
      trying(
        later("create configmap one"),
        apply(one, { dryRun: true, expect: [{ check: { "(metadata.creationTimestamp)": null } }] }),
      ),
    ),
    "a dry run creates nothing": passes(trying(apply(one, { dryRun: true }), { error: { resource: one } })),
    "no expect forgives creating what exists": fails(
      trying(apply(one), { create: { resource: one, expect: [{ check: { "($error != null)": true } }] } }),
      "exists already",
    ),
    "update replaces": passes(
      trying(
        apply(one),
        { update: { resource: configMap("one", { b: "2" }) } },
        assert(configMap("one", { "(keys(@))": ["b"] })),
      ),
    ),
    "patch needs its object": fails(trying({ patch: { resource: one } }), "not found"),
    "patch does not take an absent subresource for an absent object": fails(
      trying(apply(one), { patch: { resource: one, subresource: "status" } }),
      "could not find the requested resource",
    ),
    "delete takes its object, and passes without one": passes(
      trying(apply(one), { delete: { ref } }, { delete: { ref } }, { error: { resource: one } }),
    ),
    "delete waits for finalizers": fails(
      trying(apply(configMap("one", {}, { finalizers: ["example.com/held"] })), { delete: { ref, ...soon } }),
      "example.com/held",
    ),
    "delete refuses a name that came out null": fails(
      trying(apply(one), { delete: { ref: { ...ref, name: "($values.absent)" } } }),
      "metadata.name must be text",
    ),
    "error fails while an object matches": fails(
      trying(apply(one), { error: { resource: one, ...soon } }),
      "what must not exist",
    ),
    "error finds an object by its kind in lower case": fails(
      trying(apply(one), { error: { resource: { ...one, kind: "configmap" }, ...soon } }),
      "what must not exist",
    ),
    "a star names no namespace": passes(
      trying(
        apply(configMap("one", {}, { labels: starred })),
        { delete: { ref: { ...ref, name: undefined, namespace: "*", labels: starred } } },
        assert(configMap("one")),
      ),
    ),
    "an error in an expression does not satisfy error": fails(
      trying(apply(one), { error: { resource: { ...one, "(length(absent))": 1 }, ...soon } }),
      "length",
    ),
    "an error that depends on the data is retried": passes(
      trying(
        apply(configMap("one")),
        later(`patch configmap one -p '{"data":{"a":"1"}}'`),
        assert({ ...configMap("one"), "(length(data))": 1 }),
      ),
    ),
    "a failed expression shows its line, its value and what it read": fails(
      trying(apply(one), assert(configMap("one", { "(a == '2')": true }), soon)),
      /chainsaw-test.yaml:\d+/,
      "gave false",
      'a is "1"',
    ),
    "a malformed expression fails before anything runs": fails(trying(sh("exit 3"), assert({ "(a ==)": true })), {
      not: "status 3",
    }),
    "an unknown function is named": fails(trying(assert({ "(lenght(@))": 1 })), "lenght"),
    "an unknown field is named": fails(trying({ assert: { fiel: "a.yaml" } }), 'no field "fiel"; did you mean "file"'),
    "a check that calls the cluster runs again": passes(
      trying(
        later("create configmap one"),
        assert({ "(x_k8s_exists($client, 'v1', 'ConfigMap', $namespace, 'one'))": true }),
      ),
    ),
    "the x_k8s functions ask the cluster": passes(
      trying(
        apply(one),
        assert({
          "(x_k8s_get($client, 'v1', 'ConfigMap', $namespace, 'one').data.a)": "1",
          "(contains(x_k8s_list($client, 'v1', 'ConfigMap').items[].metadata.namespace, $namespace))": true,
          "(x_k8s_resource_exists($client, 'example.com/v9', 'Absent'))": false,
          "(x_k8s_resource_exists($client, 'v1', 'configmap'))": true,
          "(x_k8s_list($client, 'v1', 'ConfigMapList', $namespace).items[].kind)": ["ConfigMap"],
          "(x_k8s_server_version($config).major)": "1",
        }),
      ),
    ),
    "x_k8s_get of what is absent fails": fails(
      trying(assert({ "(x_k8s_get($client, 'v1', 'ConfigMap', $namespace, 'one'))": {} }, { timeout: "15s" })),
      "no such ConfigMap",
    ),
    "a ~ without items passes beside a count of them": passes(
      trying(assert({ "~.(`[]`)": { a: 1 }, "(length(`[]`))": 0 })),
    ),
    "files may be patterns, lists and templates": passes(
      withSpec(
        {
          bindings: bind({ n: "two" }),
          steps: [{ try: [{ apply: { file: "m-*.yaml" } }, assert(one), assert(configMap("two"))] }],
        },
        { "m-1.yaml": { apiVersion: "v1", kind: "List", items: [one] }, "m-2.yaml": configMap("($n)") },
      ),
    ),
    "a file that a script writes is read when it is needed": passes({
      ...trying(sh("cp new.yaml m.yaml"), { apply: { file: "m.yaml" } }, assert(two)),
      "m.yaml": one,
      "new.yaml": two,
    }),
    "a missing file fails": fails(trying({ assert: { file: "absent.yaml" } }), "no file matches"),
    "every document of a file is attempted": fails(
      { ...trying({ assert: { file: "a.yaml" } }), "a.yaml": [{ "('first')": "x" }, { "('second')": "x" }] },
      "first",
      "second",
    ),
    "outputs carry what a write or a program gave": passes(
      trying(
        apply(one, { outputs: bind({ uid: "(metadata.uid)" }) }),
        sh('printf %s "$U"', { env: bind({ U: "($uid)" }), outputs: bind({ echo: "($stdout)" }) }),
        assert(configMap("one", undefined, { uid: "($echo)" })),
      ),
    ),
    "a command's arguments are expanded": passes(
      trying({
        command: {
          entrypoint: "printf",
          args: ["%s", "$A $$A $UNSET_NAME"],
          env: bind({ A: "a" }),
          check: { "($stdout)": "a $A $UNSET_NAME" },
        },
      }),
    ),
    "a bad exit status fails": fails(trying(sh("exit 3")), "status 3"),
    "a check hears of every ending, in Go's words": passes(
      trying(
        sh("exit 3", { check: { "($error)": "exit status 3" } }),
        sh("sleep 60", { timeout: "100ms", check: { "($error)": "signal: killed" } }),
        sh("kill -USR1 $$", { check: { "($error)": "signal: user defined signal 1" } }),
        { command: { entrypoint: "no-such-program", check: { "(contains($error, 'not found in $PATH'))": true } } },
      ),
    ),
    "a script lasts while a child holds its output": passes(
      trying(sh("(sleep 0.5; printf late) &", { check: { "($stdout)": "late" } })),
    ),
    "output that is still open at the timeout passes no check": fails(
      trying(sh("sleep 60 &", { timeout: "4s", check: { "($stdout)": "" } })),
      "kept the command's output open",
    ),
    "without a check, that is only a warning": passes(
      trying(sh("sleep 60 &", { timeout: "4s" })),
      "kept the command's output open",
    ),
    "a binding needs a value": fails(trying(sh("true", { bindings: [{ name: "a" }] })), "value is missing"),

    "a false check fails a command that succeeded": fails(
      trying(sh("printf a", { check: { "($stdout)": "b" } })),
      'gave "a"',
    ),
    "kubectl's operations run, in the context chainsaw": passes(
      trying(
        apply(one),
        { wait: { ...ref, for: { jsonPath: { path: "{.data.a}", value: "1" } } } },
        { get: ref },
        { describe: ref },
        { events: {} },
        sh("kubectl --context chainsaw get --raw /version"),
      ),
    ),
    "a wait that does not come true fails": fails(
      trying(apply(one), { wait: { ...ref, for: { deletion: {} }, ...soon } }),
      "kubectl wait configmaps --for=delete one",
    ),
    "podLogs of no pod fails": fails(trying({ podLogs: { name: "absent" } }), "not found"),
    "proxy to no service fails": fails(
      trying({
        proxy: { apiVersion: "v1", kind: "Service", namespace: "default", name: "absent", port: "80", path: "/m" },
      }),
      "/api/v1/namespaces/default/services/absent:80/proxy/m",
    ),
  },
  { args: patient },
);
