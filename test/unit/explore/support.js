import { Observation } from "../../../src/explore/run/observation.ts";
import { learn } from "../../../src/explore/state/expectation.ts";

let runs = 0;
let uids = 0;
const suffixes = "bcdfghjklmnpqrstvwxz";

/** One run in a namespace of its own. Each step is given its namespace, and tells what happens in it. */
export function run(...steps) {
  const namespace = `kuttl-test-${suffixes[runs++ % suffixes.length].repeat(6)}`;
  const observation = new Observation(namespace, { list: () => [] }, false, () => 0);
  const known = new Map();
  const cluster = {
    namespace,
    put(object) {
      const key = `${object.kind} ${object.metadata.name}`;
      const uid = known.get(key)?.metadata.uid ?? `00000000-0000-0000-0000-${String(uids++).padStart(12, "0")}`;
      const metadata = { namespace, uid, creationTimestamp: new Date().toISOString(), ...object.metadata };
      known.set(key, { ...object, metadata });
      if (object.kind === "Shop")
        observation.noteInput({ apiVersion: object.apiVersion, kind: "Shop", name: metadata.name });
      observation.onChange(known.get(key));
    },
    remove(key) {
      observation.onDelete(known.get(key));
      known.delete(key);
    },
    write(verb, kind, name, more) {
      const request = { verb, kind, name, namespace, group: "", resource: `${kind.toLowerCase()}s`, from: 0 };
      observation.onRequest("manager", { ...request, code: 200, isEffective: true, ...more });
    },
  };
  return steps.map((step, i) => {
    observation.beginStep(`step ${i}`);
    step(cluster);
    return observation.outcome([]);
  });
}

/** What three runs of those steps have in common, in the last. */
export const expectationOf = (...steps) => learn([1, 2, 3].map(() => run(...steps).at(-1)));

export const having =
  (...objects) =>
  ({ put }) => {
    for (const object of objects) put(object);
  };

const maker =
  (apiVersion, kind) =>
  (fields = {}, metadata = {}) => ({ apiVersion, kind, metadata: { name: "a", ...metadata }, ...fields });
export const shop = maker("example.com/v1", "Shop");
export const configMap = maker("v1", "ConfigMap");
export const secret = maker("v1", "Secret");
export const pod = maker("v1", "Pod");
export const statefulSet = maker("apps/v1", "StatefulSet");

export const brief = (differences) =>
  differences.map(({ type, key, path, arguable }) =>
    [arguable && "arguable", type, key, path].filter(Boolean).join(" "),
  );
