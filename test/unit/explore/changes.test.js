import { describe, expect, test } from "vitest";
import { deriveSchemas } from "../../../scripts/kubernetes-schemas.js";
import { dereference } from "../../../src/data/openapi.ts";
import { describeChange, generateChanges, maxChanges, statesOf } from "../../../src/explore/changes/generate.ts";

const { definitions } = deriveSchemas();
const [string, integer, boolean] = ["string", "integer", "boolean"].map((type) => ({ type }));
const object = (properties, more) => ({ type: "object", properties, ...more });
const list = (items, more) => ({ type: "array", items, ...more });
const map = { type: "object", additionalProperties: string };
const quantity = { "x-kubernetes-int-or-string": true, pattern: "^[0-9.]+([KMGT]i|m)?$" };
const resource = (spec) => ({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" }, spec });

function plan(properties, spec = {}, { examples = [], seed = "1", ...more } = {}) {
  const schema = object({ spec: object(properties, more) });
  return generateChanges({ schema, sample: resource(spec), examples: examples.map(resource), seed });
}
const ofSpec = (...given) => plan(...given).filter(({ path }) => path[0] === "spec");
const unmarked = (text) => text.replace(/try[-_]?[\da-f]{5}([ab])/gi, (_, which) => which.toUpperCase());
const told = (...given) => ofSpec(...given).map((change) => unmarked(describeChange(change)));

/** A Kubernetes type as a CRD embeds it. */
function embedded(name) {
  const inline = (given) => {
    const schema = dereference(given, definitions);
    if (schema === definitions.ApimachineryPkgApiResourceQuantity) return quantity;
    if (schema.items) return list(inline(schema.items));
    if (schema.additionalProperties)
      return { type: "object", additionalProperties: inline(schema.additionalProperties) };
    if (!schema.properties) return schema;
    const fields = Object.entries(schema.properties).map(([key, inner]) => [key, inline(inner)]);
    return object(Object.fromEntries(fields), { required: schema.required ?? [] });
  };
  return inline({ $ref: name });
}

describe("one property", () => {
  test.each([
    [
      "replicas",
      integer,
      1,
      ["change spec.replicas from 1 to 3", "remove spec.replicas", "change spec.replicas from 1 to 0"],
    ],
    ["size", { ...integer, minimum: 1, maximum: 3 }, 3, ["change spec.size from 3 to 1", "remove spec.size"]],
    ["debug", boolean, true, ["change spec.debug from true to false", "remove spec.debug"]],
    ["debug", boolean, undefined, ["set spec.debug to true", "change spec.debug from true to false"]],
    ["debug", { ...boolean, default: true }, undefined, ["set spec.debug to false"]],
    [
      "mode",
      { ...string, enum: ["a", "b", "Paused", "c"], default: "a" },
      undefined,
      ["set spec.mode to b", "set spec.mode to c"],
    ],
    ["storage", { ...quantity, default: "10Gi" }, undefined, ["set spec.storage to 15Gi"]],
    ["note", string, undefined, ["set spec.note to A", "change spec.note from A to B"]],
    ["tags", list(string), undefined, ["set spec.tags to [A]", "add [A] to spec.tags"]],
    [
      "tags",
      list(string),
      ["x", "y"],
      ["add [A] to spec.tags", "remove spec.tags", "remove [y] from spec.tags", "change spec.tags from [y] to [A]"],
    ],
    ["nodeSelector", map, undefined, ["set spec.nodeSelector to {kubernetes.io/os: linux}"]],
    [
      "labels",
      map,
      { a: "b" },
      [
        "change spec.labels from {a: b} to {example.com/A: A}",
        "remove spec.labels",
        "change spec.labels from {a: b} to {a: A}",
        "add {example.com/A: A} to spec.labels",
      ],
    ],
  ])("%s, as %j, from %j", (name, schema, value, expected) => {
    expect(told({ [name]: schema }, value === undefined ? {} : { [name]: value })).toEqual(expected);
  });

  test.each([
    ["image", string, "host:5000/app:1.9-alpine3", "host:5000/app:1.10-alpine3"],
    ["image", string, `app:2@sha256:${"0".repeat(64)}`, "app:3"],
    ["version", string, "v1.2.3", "v1.2.4"],
    ["heap", string, "512Mi", "768Mi"],
    ["resync", string, "10m", "15m"],
    ["imagePullPolicy", string, "Always", "IfNotPresent"],
    ["storageClassName", string, undefined, "standard"],
    ["backupSchedule", string, undefined, "0 3 * * *"],
    ["externalURL", string, undefined, "https://A.example.com"],
    ["logLevel", string, undefined, "debug"],
    ["since", { ...string, format: "date-time" }, undefined, "2040-01-01T00:00:00Z"],
    ["code", { ...string, pattern: "^[A-Z]+$" }, undefined, "ALPHA"],
    ["code", { ...string, pattern: "^(red|green)$" }, "red", "green"],
    ["code", { ...string, minLength: 12 }, undefined, "Axx"],
    ["mode", { ...string, description: 'Valid values are "fast" and "safe". Defaults to fast.' }, undefined, "safe"],
    ["mode", { ...string, description: "One of Quick, Slow or Off." }, "Quick", "Slow"],
    ["window", { ...string, description: 'How long, e.g. "2w".' }, undefined, "2w"],
    ["note", { ...string, description: "It can be added or removed." }, undefined, "A"],
    ["workers", { ...integer, minimum: 100, multipleOf: 50 }, undefined, 150],
    ["maxUnavailableReplicas", integer, undefined, 1],
    ["ratio", { type: "number", minimum: 0, maximum: 1 }, undefined, 0.5],
  ])("%s, as %j, goes from %j to %j", (name, schema, value, expected) => {
    const [{ to }] = ofSpec({ [name]: schema }, value === undefined ? {} : { [name]: value });
    expect(typeof to === "string" ? unmarked(to) : to).toBe(expected);
  });

  test.each([
    ["paused", boolean],
    ["suspend", boolean],
    ["managementState", { ...string, enum: ["Managed", "Unmanaged"] }],
    ["hold", { ...boolean, description: "Hold stops the operator from reconciling." }],
    ["triggerRollingRestart", boolean],
    ["nodePort", integer],
    ["nodeName", string],
    ["strategy", string],
    ["version", string],
    ["code", { ...string, pattern: "^x{3}y{9}$" }],
  ])("%s, as %j, is left alone", (name, schema) => {
    expect(told({ [name]: schema })).toEqual([]);
  });

  test("a required one is not removed", () => {
    expect(told({ note: string }, { note: "x" }, { required: ["note"] })).toEqual(["change spec.note from x to A"]);
  });

  test("examples come first, unless they were written for another cluster or are templates", () => {
    const examples = [{ note: "($note)" }, { note: "hello", storageClassName: "gp2", replicas: 50 }];
    const changes = ofSpec({ note: string, storageClassName: string, replicas: integer }, {}, { examples });
    const first = changes.filter(({ priority }) => priority > 0.5).map(({ to }) => to);
    expect(first.sort()).toEqual([3, "hello", "standard"]);
  });

  test("what is said to be immutable is marked, with all inside it", () => {
    const fixed = object({ a: string }, { description: "It cannot be changed later." });
    const ruled = { ...string, "x-kubernetes-validations": [{ rule: "self == oldSelf" }] };
    const marked = ofSpec({ fixed, ruled, free: string }).filter((change) => change.isSaidImmutable);
    expect(new Set(marked.map(({ path }) => path[1]))).toEqual(new Set(["fixed", "ruled"]));
  });
});

describe("nested properties", () => {
  const specsOf = (properties, spec, path) => {
    const change = ofSpec(properties, spec).find((one) => one.path.join(".") === path);
    const { from, to } = statesOf(resource(spec), change);
    return JSON.parse(unmarked(JSON.stringify([from.spec, to.spec])));
  };

  test("the first state is the sample, without the parents that the second needs", () => {
    expect(specsOf({ a: object({ b: object({ c: boolean }) }) }, {}, "spec.a.b.c")).toEqual([
      {},
      { a: { b: { c: true } } },
    ]);
  });

  test("enclosing and neighbouring flags are on in both states, but not for the flag itself", () => {
    const properties = { tlsEnabled: boolean, other: string, tls: object({ enabled: boolean, note: string }) };
    expect(specsOf(properties, {}, "spec.tls.note")).toEqual([
      { tlsEnabled: true, tls: { enabled: true } },
      { tlsEnabled: true, tls: { enabled: true, note: "A" } },
    ]);
    expect(specsOf(properties, {}, "spec.other")[0]).toEqual({});
    expect(specsOf(properties, {}, "spec.tlsEnabled")).toEqual([{}, { tlsEnabled: true }]);
  });

  test("an absent object gets its required fields, and keeps what its default gave", () => {
    const backup = object({ bucket: string, full: boolean }, { required: ["bucket"] });
    expect(specsOf({ backup }, {}, "spec.backup")).toEqual([{}, { backup: { bucket: "A" } }]);
    expect(specsOf({ backup }, {}, "spec.backup.full")[1]).toEqual({ backup: { bucket: "A", full: true } });
    const limits = object({ low: integer, full: boolean }, { default: { low: 4 } });
    expect(specsOf({ limits }, {}, "spec.limits.full")[1]).toEqual({ limits: { low: 4, full: true } });
  });

  test("a field of a list's item changes, and so does one that the schema leaves free", () => {
    const properties = {
      racks: list(object({ replicas: integer })),
      raw: { "x-kubernetes-preserve-unknown-fields": true },
    };
    expect(told(properties, { racks: [{ replicas: 2 }], raw: { jvm: { heap: "2Gi" } } })).toEqual(
      expect.arrayContaining(["change spec.racks[0].replicas from 2 to 3", "change spec.raw.jvm.heap from 2Gi to 3Gi"]),
    );
  });

  test("alternatives are not set together", () => {
    const oneOf = [{ required: ["a"] }, { required: ["b"] }];
    expect(told({ a: string, b: string }, { a: "x" }, { oneOf })).toEqual(["change spec.a from x to A"]);
  });

  test("the states share nothing with the sample, and __proto__ is an ordinary key", () => {
    const sample = resource({ a: { b: 1 } });
    const { from, to } = statesOf(sample, { path: ["spec", "__proto__", "x"], to: 1, context: [] });
    from.spec.a.b = 2;
    expect(JSON.stringify([sample.spec, to.spec])).toBe('[{"a":{"b":1}},{"a":{"b":1},"__proto__":{"x":1}}]');
    expect({}.x).toBeUndefined();
  });
});

describe("an embedded Kubernetes type", () => {
  test.each([
    ["ApiCoreV1ResourceRequirements", "{requests: {cpu: 10m, memory: 256Mi}, limits: {cpu: 500m, memory: 256Mi}}"],
    ["ApiCoreV1Affinity", "{nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, preference:"],
    ["ApiCoreV1PodAntiAffinity", "{preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, podAffinityTerm:"],
    ["ApiCoreV1Toleration", "{key: example.com/A, operator: Exists, effect: NoSchedule}"],
    ["ApiCoreV1PodSecurityContext", "{fsGroup: 1001}"],
    ["ApiCoreV1SecurityContext", "{runAsUser: 1001}"],
    ["ApiCoreV1EnvVar", "{name: A, value: A}"],
    ["ApiCoreV1EnvFromSource", "{configMapRef: {name: A, optional: true}}"],
    ["ApiCoreV1Probe", '{exec: {command: ["true"]}, timeoutSeconds: 6}'],
    ["ApiCoreV1Volume", "{name: A, emptyDir: {}}"],
    ["ApiCoreV1Container", "{name: A, image: registry.example.com/A:1.0.0}"],
    [
      "ApiCoreV1TopologySpreadConstraint",
      "{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: Schedule",
    ],
    ["ApiCoreV1SecretKeySelector", "{name: A, key: A, optional: true}"],
    ["ApimachineryPkgApisMetaV1LabelSelector", "{matchLabels: {example.com/A: A}}"],
    ["ApiCoreV1ServiceSpec", "{type: NodePort}"],
    ["ApiCoreV1PodSpec", "{tolerations: [{key: A, operator: Exists}]}"],
    ["ApiAppsV1StatefulSetUpdateStrategy", "{type: OnDelete}"],
    ["ApiAppsV1DeploymentStrategy", "{type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}"],
  ])("%s is one property", (name, value) => {
    const properties = { it: embedded(name) };
    expect(told(properties)[0]).toContain(`set spec.it to ${value}`);
    expect(new Set(ofSpec(properties).map(({ path }) => path.join(".")))).toEqual(new Set(["spec.it"]));
  });

  test("a claim's storage grows first, whether or not the sample has the claim", () => {
    const properties = { replicas: integer, data: embedded("ApiCoreV1PersistentVolumeClaim") };
    const data = { spec: { resources: { requests: { storage: "10Gi" } } } };
    const storage = "change spec.data.spec.resources.requests.storage from";
    expect(told(properties, { data })[0]).toBe(`${storage} 10Gi to 15Gi`);
    expect(told(properties).slice(0, 2)).toContain(`${storage} 2Gi to 3Gi`);
  });

  test("a probe that is there keeps its handler, and a mount is not made up", () => {
    const properties = { probe: embedded("ApiCoreV1Probe"), mounts: list(embedded("ApiCoreV1VolumeMount")) };
    expect(told(properties, { probe: { httpGet: { port: 80 } } })).toEqual([
      "add {timeoutSeconds: 2} to spec.probe",
      "remove spec.probe",
    ]);
  });
});

describe("the plan", () => {
  test("has each property's first change before any second, the likeliest first", () => {
    const properties = {
      deep: object({ er: object({ note: string }) }),
      note: string,
      secretName: string,
      replicas: integer,
      annotations: map,
    };
    const paths = plan(properties).map(({ path }) => (path[0] === "spec" ? path.slice(1).join(".") : path[0]));
    expect(paths.slice(0, 7)).toEqual([
      "replicas",
      "annotations",
      "metadata",
      "metadata",
      "note",
      "deep.er.note",
      "secretName",
    ]);
    expect(paths.length).toBeGreaterThan(7);
  });

  test("varies its markers and its order among equals with the seed", () => {
    const properties = Object.fromEntries([..."abcdefgh"].map((name) => [name, string]));
    const [one, other] = ["1", "2"].map((seed) => ofSpec(properties, {}, { seed }));
    expect(one.map(({ path }) => path)).not.toEqual(other.map(({ path }) => path));
    expect(new Set([...one, ...other].map(({ to }) => to)).size).toBe(32);
  });

  test("is capped, and keeps the best", () => {
    const wide = Object.fromEntries(Array.from({ length: 3000 }, (_, i) => [`flag${i}`, boolean]));
    const changes = plan({ ...wide, replicas: integer });
    expect([changes.length, changes[0].path]).toEqual([maxChanges, ["spec", "replicas"]]);
  });

  test("ends for required objects and lists that nest deeply", () => {
    let schema = string;
    for (let i = 0; i < 40; i++) schema = object({ a: i % 2 ? schema : list(schema) }, { required: ["a"] });
    expect(told({ a: schema })[0]).toMatch(/^set spec.a to \{a: \{a: \[/);
  });

  test("has only the metadata to change where there is no spec", () => {
    const changes = generateChanges({ schema: object({}), sample: { kind: "Widget" }, examples: [], seed: "" });
    expect(changes.map(({ path }) => path[1]).sort()).toEqual(["annotations", "labels"]);
  });
});

test("a description stays on one line, and tells a string from a number", () => {
  expect(describeChange({ path: ["spec", "a.b"], from: "1", to: "x\n\x1b[31m" })).toBe(
    'change spec["a.b"] from "1" to "x\\n\\u001b[31m"',
  );
});

test("a field with a default, in an object that is absent, is also changed from one value to another", () => {
  const changes = ofSpec({ metrics: object({ port: { ...integer, default: 9121 } }) });
  expect(changes.map(({ from, to }) => [typeof from, typeof to])).toContainEqual(["number", "number"]);
});
