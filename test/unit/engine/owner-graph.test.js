import { expect, test } from "vitest";
import { OwnerGraph } from "../../../src/engine/explain/owner-graph.ts";

const object = (kind, name, fields) => ({ apiVersion: "v1", kind, metadata: { name, uid: name }, ...fields });

test.for([
  ["1 Insufficient cpu. no new claims to deallocate", "Pod"],
  ["pod has unbound immediate PersistentVolumeClaims", "PersistentVolumeClaim"],
])("a pod that is unschedulable for '%s' is held up by the %s", ([message, kind]) => {
  const claim = object("PersistentVolumeClaim", "data", { status: { phase: "Pending" } });
  const pod = object("Pod", "db", {
    spec: { volumes: [{ persistentVolumeClaim: { claimName: "data" } }] },
    status: {
      phase: "Pending",
      conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message }],
    },
  });
  const graph = new OwnerGraph({ discovery: { findCached() {} } }, [pod, claim]);
  expect(graph.chainThrough(pod).at(-1).kind).toBe(kind);
});
