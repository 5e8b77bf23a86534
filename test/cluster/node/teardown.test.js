import { expect } from "vitest";
import { pod, shell, test } from "./support.js";

test("the local cluster's own controllers collect garbage and remove a namespace with a running pod", async ({
  space,
}) => {
  const { uid } = (await space.start(pod("p", shell("sleep 1000")))).metadata;
  const owned = (name, ownerUid) => ({
    metadata: { name, ownerReferences: [{ apiVersion: "v1", kind: "Pod", name: "p", uid: ownerUid }] },
  });
  await space.create("ConfigMap", owned("kept", uid));
  await space.create("ConfigMap", owned("garbage", "another"));
  await space.untilGone("ConfigMap", "garbage");
  expect(await space.get("ConfigMap", "kept")).toBeDefined();

  // It stays to show who emptied it.
  await space.patch("Namespace", space.namespace, { metadata: { finalizers: ["example.com/hold"] } });
  await space.delete("Namespace", space.namespace);
  const emptied = { type: "NamespaceContentRemaining", status: "False" };
  const { metadata } = await space.untilCondition("Namespace", space.namespace, emptied);
  expect(metadata.managedFields).toContainEqual(
    expect.objectContaining({ manager: "seatrial", subresource: "status" }),
  );
  expect([...(await space.list("Pod")), ...(await space.list("ConfigMap"))]).toEqual([]);
  await space.patch("Namespace", space.namespace, { metadata: { finalizers: null } });
  await space.untilGone("Namespace", space.namespace);
});
