// The suites that run under faults. A case's name says whether it must pass or fail. Each suite takes the stage and a
// tag for its objects' names, and gives `{ files, args }`.
import { finalizer } from "./stage.js";

// A check that must pass outlasts a stalled watch and a restart. One that must fail need not be waited for.
const [patience, impatience] = [100, 1];

function objectsFor({ home, group, operator = home }, tag) {
  const object = (apiVersion, kind, metadata, rest) => ({ apiVersion, kind, metadata, ...rest });
  const configMap = (name, data, more) => object("v1", "ConfigMap", { name: `${tag}-${name}`, ...more }, { data });
  return {
    configMap,
    operated: (name, data, more) => configMap(name, data, { labels: { operator }, ...more }),
    reference: (name) => ({ apiVersion: "v1", kind: "ConfigMap", name: `${tag}-${name}` }),
    role: (user) => object("rbac.authorization.k8s.io/v1", "ClusterRole", { name: tag, labels: { [user]: "yes" } }),
    widget: (size) => object(`${group}/v1`, "Widget", { name: tag, namespace: home }, { spec: { size } }),
    invalid: configMap("invalid", { "not a key": "" }),
    bystander: object("v1", "ConfigMap", { name: "bystander", namespace: home }),
    anyWidget: object(`${group}/v1`, "Widget", { namespace: home }),
  };
}

const held = { finalizers: [finalizer] };

function kuttl(stage, tag, flags = []) {
  const { configMap, operated, reference, role, widget, invalid, bystander, anyWidget } = objectsFor(stage, tag);
  const step = (fields) => ({ apiVersion: "seatrial/v1", kind: "TestStep", ...fields });
  const briefly = { apiVersion: "kuttl.dev/v1beta1", kind: "TestAssert", timeout: impatience };
  const files = {
    "pass-converges/0-create.yaml": [operated("a", { wanted: "1" }, held), widget(1), role("first")],
    "pass-converges/0-assert.yaml": [configMap("a", { seen: "1" }), widget(1)],
    "pass-converges/0-errors.yaml": [role("second")],
    "pass-converges/1-change.yaml": [configMap("a", { wanted: "2" })],
    "pass-converges/1-assert.yaml": [configMap("a", { seen: "2" })],
    "pass-converges/2-delete.yaml": [step({ delete: [reference("a")], reject: [{ object: invalid }] })],
    "pass-converges/2-errors.yaml": [configMap("a")],
    // It has the same ClusterRole, so the two must not run at once.
    "pass-heals/0-create.yaml": [operated("b", { child: `${tag}-child` }), role("second"), configMap("held", {}, held)],
    "pass-heals/0-assert.yaml": [configMap("child")],
    "pass-heals/0-errors.yaml": [role("first")],
    "pass-heals/1-delete.yaml": [step({ delete: [reference("child"), { ...reference("held"), wait: false }] })],
    "pass-heals/1-assert.yaml": [configMap("child")],
    "pass-heals/2-release.yaml": [configMap("held", {}, { finalizers: null })],
    "pass-heals/2-errors.yaml": [configMap("held")],
    "fail-differs/0-create.yaml": [configMap("c", { seen: "1" })],
    "fail-differs/0-assert.yaml": [briefly, configMap("c", { seen: "2" })],
    "fail-present/0-assert.yaml": [briefly],
    "fail-present/0-errors.yaml": [bystander],
    "fail-listed/0-assert.yaml": [briefly],
    "fail-listed/0-errors.yaml": [{ ...anyWidget, metadata: bystander.metadata }],
    "fail-accepted/0-reject.yaml": [step({ reject: [{ object: configMap("valid") }] })],
  };
  return { files, args: ["test", "suite", `--timeout=${patience}`, ...flags] };
}

function chainsaw(stage, tag) {
  const { configMap, operated, reference, role, widget, invalid, bystander, anyWidget } = objectsFor(stage, tag);
  const timeouts = Object.fromEntries(
    ["apply", "assert", "cleanup", "delete", "error"].map((name) => [name, `${patience}s`]),
  );
  const test = (name, namespace, ...steps) => ({
    [`${name}/chainsaw-test.yaml`]: [
      {
        apiVersion: "chainsaw.kyverno.io/v1alpha1",
        kind: "Test",
        metadata: { name },
        spec: { namespace, timeouts, steps: steps.map((operations) => ({ try: operations })) },
      },
    ],
  });
  const [apply, create, patch, update, assert, error] = ["apply", "create", "patch", "update", "assert", "error"].map(
    (verb) => (resource, more) => ({ [verb]: { resource, ...more } }),
  );
  const briefly = { timeout: `${impatience}s` };
  const refused = { expect: [{ check: { "($error != null)": true } }] };
  const files = {
    ...test(
      "pass-converges",
      undefined,
      [create(operated("a", { wanted: "1" }, held)), create(widget(1)), apply(role("first"))],
      [assert(configMap("a", { seen: "1" })), patch(configMap("a", { wanted: "2" })), update(widget(2))],
      [assert(configMap("a", { seen: "2" })), assert(widget(2)), create(invalid, refused)],
      [{ delete: { ref: reference("a") } }, error(configMap("a"))],
    ),
    ...test(
      "pass-heals",
      tag,
      [apply(operated("b", { child: `${tag}-child` })), assert(configMap("child"))],
      [{ delete: { ref: reference("child") } }, assert(configMap("child"))],
    ),
    ...test("fail-differs", stage.home, [
      apply(configMap("c", { seen: "1" })),
      assert(configMap("c", { seen: "2" }), briefly),
    ]),
    ...test("fail-present", stage.home, [error(bystander, briefly)]),
    ...test("fail-listed", stage.home, [error({ ...anyWidget, metadata: bystander.metadata }, briefly)]),
    ...test("fail-exists", stage.home, [create(bystander)]),
    ...test("fail-accepted", stage.home, [create(configMap("valid"), refused)]),
  };
  return { files, args: ["test", "suite"] };
}

function rego(stage, tag) {
  const { configMap, operated, role, widget, invalid, bystander } = objectsFor(stage, tag);
  const [own, home] = [{ namespace: tag }, { namespace: stage.home }];
  const within = (name) => `data.resources["${tag}"].configmaps["${tag}-${name}"]`;
  const seen = (value) => `error contains "not seen" if not ${within("a")}.data.seen == "${value}"\n`;
  const generated = { apiVersion: "v1", kind: "ConfigMap", metadata: { generateName: `${tag}-generated-`, ...home } };
  const files = {
    "pass-converges": [
      operated("a", { wanted: "1" }, { ...own, ...held }),
      seen("1"),
      generated,
      { ...generated, data: { second: "yes" } },
      widget(1),
      role("first"),
      configMap("a", { wanted: "2" }, own),
      seen("2"),
      { ...invalid, $check: 'error contains "accepted" if not input.error.reason == "Invalid"' },
      { ...configMap("a", undefined, own), $apply: "delete" },
      `error contains "still there" if ${within("a")}\n`,
    ],
    // A check of a reply is judged once, so this one does not wait for the limit.
    "fail-accepted": [{ ...configMap("valid", {}, home), $check: 'error contains "accepted" if input.error == null' }],
    "pass-patches": [{ ...bystander, $check: 'error contains "refused" if input.error != null' }],
  };
  return {
    files,
    args: ["run", ...Object.keys(files).map((name) => `suite/${name}`), "--parallel=3", `--check-timeout=${patience}s`],
  };
}

/** Absence checks that must fail, which need a run of their own for its short limit. */
function regoAbsence({ home }) {
  const absent = (plural) => [`error contains "present" if data.resources["${home}"].${plural}.bystander\n`];
  const files = {
    "fail-present": absent("configmaps"),
    "fail-listed": absent("widgets"),
    "pass-absent": [
      'skip contains "no such kind" if not data.resources.widgets[".versions"]\n',
      `error contains "present" if data.resources["${home}"].widgets.nobody\n`,
    ],
  };
  const flags = ["--parallel=3", "--watch=configmaps,widgets", `--check-timeout=${impatience}s`];
  return { files, args: ["run", ...Object.keys(files).map((name) => `suite/${name}`), ...flags] };
}

export const suites = {
  kuttl,
  chainsaw,
  rego,
  "kuttl in one namespace": (stage, tag) => kuttl(stage, tag, [`--namespace=${tag}`]),
  "rego absence": regoAbsence,
};
