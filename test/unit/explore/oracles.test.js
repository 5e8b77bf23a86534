import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { deletedCleanly, restored, sameAsFresh, sameEnd, whyUnusable } from "../../../src/explore/state/oracles.ts";
import { signatureOf } from "../../../src/explore/state/signature.ts";
import { brief, configMap, expectationOf, having, pod, run, secret, shop, statefulSet } from "./support.js";

const random = () => Math.random().toString(36).slice(2);
const data = (values) => configMap({ data: values });
const ownedByKubernetes = { ownerReferences: [{ apiVersion: "apps/v1", kind: "StatefulSet", name: "a" }] };
const refuse =
  (times, code = 422) =>
  ({ write }) => {
    for (let i = 0; i < times; i++) write("update", "ConfigMap", "a", { code, isEffective: false, message: "invalid" });
  };

describe("after a fault", () => {
  const judge = (usual, faulty) => brief(sameEnd(expectationOf(...usual))(run(...faulty).at(-1)));

  test("what varies between healthy runs is not compared, but must be there", () => {
    const healthy = ({ put, namespace }) => {
      put(
        data({
          host: `db.${namespace}`,
          id: randomUUID(),
          at: new Date().toISOString(),
          token: random(),
          [random()]: "",
        }),
      );
      put(secret({ data: { password: btoa(random()), user: btoa("admin") } }));
      put(configMap({}, { name: `b-${random()}`, generateName: "b-" }));
      put(statefulSet({ spec: { args: ["x", "y"].sort(() => Math.random() - 0.5) } }, { name: random() }));
    };
    expect(judge([healthy], [healthy])).toEqual([]);
    const harmed = (more) => judge([healthy], [(cluster) => [healthy(cluster), more(cluster)]]);
    expect(harmed(having(secret({ data: { user: btoa("root") } })))).toEqual([
      "field Secret a data.password",
      "field Secret a data.user",
    ]);
    expect(harmed(having(configMap({}, { name: "b-zzzzz", generateName: "b-" })))).toEqual(["extra ConfigMap b-* #2"]);
    expect(harmed(having(statefulSet({}, { name: random() })))).toEqual(["count StatefulSet"]);
    expect(harmed(({ remove }) => remove("Secret a"))).toEqual(["missing Secret a"]);
  });

  test("a Secret's values are in no outcome", () => {
    const [{ snapshot }] = run(having(secret({ data: { password: btoa("hunter2-hunter2") } })));
    expect(JSON.stringify([...snapshot.get("Secret a").fields])).not.toMatch(/hunter2|aHVudGVy/);
  });

  test("a replacement does not hide a deletion, and a pod must not miss its restart", () => {
    const [create, idle] = [having(statefulSet(), pod({}, ownedByKubernetes)), () => {}];
    const replace = (key) => (cluster) => [cluster.remove(key), create(cluster)];
    expect(judge([create, idle], [create, replace("StatefulSet a")])).toEqual(["deleted StatefulSet a"]);
    expect(judge([create, replace("StatefulSet a")], [create, replace("StatefulSet a")])).toEqual([]);
    const twice = (cluster) => [create(cluster), replace("StatefulSet a")(cluster)];
    expect(judge([create], [twice])).toEqual(["deleted StatefulSet a"]);
    expect(judge([create, replace("Pod a")], [create, idle])).toEqual(["kept Pod a"]);
    expect(judge([create, idle], [create, replace("Pod a")])).toEqual(["arguable deleted Pod a"]);
  });

  test("a status may remember the fault, but must end as usual", () => {
    const status = (state, more) =>
      having(shop({ status: { conditions: [{ type: "Ready", status: state, message: random() }], ...more } }));
    expect(judge([status("True", { retries: 0 })], [status("True", { retries: 1, lastProblem: "500" })])).toEqual([]);
    expect(judge([status("True")], [status("False")])).toEqual(["field Shop a status.conditions[Ready].status"]);
  });

  test("a refusal counts once it lasts, unless healthy runs have it too", () => {
    expect(judge([() => {}], [refuse(3)])).toEqual(["refused ConfigMap a"]);
    expect(judge([() => {}], [refuse(2)])).toEqual([]);
    expect(judge([() => {}], [refuse(9, 409)])).toEqual([]);
    expect(judge([() => {}], [(cluster) => [refuse(3)(cluster), cluster.write("update", "ConfigMap", "a")]])).toEqual(
      [],
    );
    expect(judge([refuse(3)], [refuse(3)])).toEqual([]);
  });
});

describe("after an update", () => {
  const differences = (before, after, fresh, isSaidImmutable) => {
    const [, updated] = run(having(...before), having(...after));
    return sameAsFresh(expectationOf(having(...fresh)), expectationOf(having(...before)), isSaidImmutable)(updated);
  };
  const noted = (annotations) => configMap({}, { annotations });
  const declined = shop({ status: { conditions: [{ type: "Valid", status: "False", message: "cannot shrink" }] } });
  const claims = (size) => statefulSet({ spec: { volumeClaimTemplates: [{ metadata: { name: "d" }, size }] } });

  test.each([
    ["it ends as a fresh one", [data({ k: "1" })], [data({ k: "2" })], [data({ k: "2" })], []],
    ["a value is stale", [data({ k: "1" })], [], [data({ k: "2" })], ["field ConfigMap a data.k"]],
    [
      "a quantity is spelt anew",
      [data({ k: "1" })],
      [data({ k: "2", m: "1Gi" })],
      [data({ k: "2000m", m: "1024Mi" })],
      [],
    ],
    ["a version is not a quantity", [data({ k: "1.1" })], [], [data({ k: "1.10" })], ["field ConfigMap a data.k"]],
    ["a value is wrong", [data({ k: "1" })], [data({ k: "12" })], [data({ k: "2" })], ["field ConfigMap a data.k"]],
    ["a key stays", [noted({ k: "1" })], [], [configMap()], ["field ConfigMap a metadata.annotations.k"]],
    ["an annotation records it", [configMap()], [noted({ restartedAt: "now" })], [configMap()], []],
    ["a child stays", [configMap()], [], [], ["extra ConfigMap a"]],
    ["a child is not made", [], [], [configMap()], ["missing ConfigMap a"]],
    ["a Secret is retained", [secret()], [], [], []],
    ["it leaves a backup", [], [configMap()], [], []],
    [
      "the operator declines",
      [data({ k: "1" })],
      [declined],
      [data({ k: "2" }), shop()],
      ["arguable field ConfigMap a data.k"],
    ],
    [
      "the field is immutable",
      [claims(1)],
      [],
      [claims(2)],
      ["arguable field StatefulSet a spec.volumeClaimTemplates[d].size"],
    ],
    [
      "a default is kept",
      [shop({ spec: { image: "1" } })],
      [],
      [shop({ spec: { image: "2" } })],
      ["arguable field Shop a spec.image"],
    ],
  ])("%s", (_name, before, after, fresh, expected) => {
    expect(brief(differences(before, after, fresh))).toEqual(expected);
  });

  test("the schema's word makes it arguable", () => {
    expect(brief(differences([data({ k: "1" })], [], [data({ k: "2" })], true))).toEqual([
      "arguable field ConfigMap a data.k",
    ]);
  });

  test("made-up keys and items do not tell findings apart, but objects and fields do", () => {
    const env = (name) => statefulSet({ spec: { containers: [{ name: "c", env: name && [{ name }] }] } });
    const signature = (stale, fresh) => signatureOf(differences([stale], [], [fresh])[0]);
    expect(signature(noted({ x: "1" }), configMap())).toBe(signature(noted({ y: "1" }), configMap()));
    expect(signature(env("X"), env())).toBe(signature(env("Y"), env()));
    expect(signature(data({ x: "1" }), configMap())).not.toBe(signature(data({ y: "1" }), configMap()));
  });

  test("a finding is the same whatever the resource is called", () => {
    const named = (name) => {
      const objects = (k) => [shop({}, { name }), configMap({ data: { k } }, { name: `${name}-config` })];
      return signatureOf(differences(objects("1"), [], objects("2"))[0]);
    };
    expect(named("web")).toBe(named("search"));
  });

  test("a spec that does not work afresh is no measure", () => {
    const sample = expectationOf(having(shop(), configMap(), secret(), statefulSet()));
    const why = (...steps) =>
      whyUnusable(
        expectationOf((cluster) => steps.map((step) => step(cluster))),
        sample,
      );
    expect(why(having(shop(), configMap(), statefulSet()))).toBeUndefined();
    expect(why(having(shop(), configMap(), secret()))).toMatch(/next to nothing/);
    expect(why(having(shop(), configMap(), secret()), refuse(3))).toMatch(/invalid child/);
    expect(why(having(declined, configMap(), secret()))).toMatch(/rejects/);
    expect(why(having(shop()))).toMatch(/next to nothing/);
  });
});

test("a deleted child must come back, and a deleted resource must go", () => {
  const all = having(shop(), configMap(), secret());
  const without = (...keys) => run(all, ({ remove }) => keys.map(remove))[1];
  expect(brief(restored(expectationOf(all), "ConfigMap a")(without()))).toEqual([]);
  expect(brief(restored(expectationOf(all), "ConfigMap a")(without("ConfigMap a")))).toEqual(["missing ConfigMap a"]);
  expect(brief(restored(expectationOf(all), "Secret a")(without("Secret a")))).toEqual(["arguable missing Secret a"]);
  expect(brief(deletedCleanly("Shop a")(without("Shop a", "ConfigMap a")))).toEqual([]);
  expect(brief(deletedCleanly("Shop a")(without()))).toEqual(["extra Shop a", "arguable extra ConfigMap a"]);
});

test("a workload that outlives its resource is a bug, unless it may be shared", () => {
  const create = having(
    shop({}, { name: "corner" }),
    statefulSet({}, { name: "corner-db" }),
    statefulSet({}, { name: "store" }),
  );
  const [, after] = run(create, ({ remove }) => remove("Shop corner"));
  expect(brief(deletedCleanly("Shop corner")(after))).toEqual([
    "extra StatefulSet corner-db",
    "arguable extra StatefulSet store",
  ]);
});
