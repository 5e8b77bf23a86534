import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, vi } from "vitest";
import { conditionOf } from "../../../src/data/objects.ts";
import { crdOf } from "../../support/crds.js";
import { eventually, test } from "./support.js";

const crds = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

test("the garbage collector and quotas know a new kind, also when its CRD is made again", async ({ space }) => {
  const { client, namespace } = space;
  const group = `${namespace}.example.com`;
  const name = `gadgets.${group}`;
  const gadget = { apiVersion: `${group}/v1`, kind: "Gadget" };
  const log = join(dirname(space.kubeconfig), "garbage-collector.log");
  const collectorPid = () => /^I\d+ \S+ +(\d+)/m.exec(readFileSync(log, "utf8"))?.[1];

  for (const round of ["first", "second"]) {
    const before = await vi.waitUntil(collectorPid, 45_000);
    await client.create(crds, crdOf(group, "Gadget"));
    await space.create("ResourceQuota", { metadata: { name: round }, spec: { hard: { [`count/${name}`]: "5" } } });
    await space.until("ResourceQuota", round, { status: { used: { [`count/${name}`]: "0" } } });
    const query = { ...gadget, namespace, name: "g" };
    const owner = await eventually(() => client.create(query, { ...gadget, metadata: { name: "g" } }));
    const ownerReferences = [{ ...gadget, name: "g", uid: owner.metadata.uid }];
    await space.create("ConfigMap", { metadata: { name: round, ownerReferences } });
    await client.delete(query);
    await space.untilGone("ConfigMap", round);

    // Its own look would get there too, in 30 s. One that is just starting may see the kind before it is replaced.
    await eventually(() => expect(collectorPid()).not.toBe(before));

    const { conditions } = (await client.get({ ...crds, name })).status;
    const fresh = conditions.map((one) => ({ ...one, lastTransitionTime: "2999-01-01T00:00:00Z" }));
    await client.patch({ ...crds, name }, { status: { conditions: fresh } }, { subresource: "status" });
    await eventually(async () => {
      const { lastTransitionTime } = conditionOf(await client.get({ ...crds, name }), "Established");
      expect(Date.now() - Date.parse(lastTransitionTime)).toBeGreaterThan(2000);
    });

    await space.delete("ResourceQuota", round);
    await client.delete({ ...crds, name });
    await eventually(async () => expect(await client.get({ ...crds, name })).toBeUndefined());
  }
});
