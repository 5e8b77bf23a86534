// A finalizer that holds an object, or that is all that the controller gave it.
import { getList, getString, type JsonMap } from "../../data/json.ts";
import { managerOf } from "../../data/managers.ts";
import { formatObject, isBuiltIn, isTerminating, kindOf, nameOf, queryFor } from "../../data/objects.ts";
import { objectKey } from "../../proxy/traffic.ts";
import type { Activity } from "../activity.ts";
import { type Cause, type Evidence, titleOf } from "../evidence.ts";

const stuckMs = 2000;

export function heldByFinalizers({ problems, subjects, objects, controllers, now }: Evidence): Cause[] {
  const asked = subjects.flatMap(({ object }) => (object ? [object] : [])).filter(isTerminating);
  // A command or a namespace that waits says nothing of what for.
  const awaitsDeletion = asked.length > 0 || subjects.length === 0 || problems.some(({ isUnwanted }) => isUnwanted);
  // What must go may wait for an owner or a dependent that is stuck.
  const stuck = objects.filter(
    (one) =>
      awaitsDeletion &&
      !isBuiltIn(queryFor(one).apiVersion) &&
      now - Date.parse(getString(one, "metadata", "deletionTimestamp") ?? "") > stuckMs,
  );
  return [...asked, ...stuck].flatMap((object) =>
    getList(object, "metadata", "finalizers").flatMap((finalizer, i): Cause[] => {
      const controller = controllers.find((one) => writesTo(one, object).some(mentions(String(finalizer))));
      const adder = controller?.title ?? managerOf(object, ["metadata", "finalizers", i]);
      const held = `${formatObject(object)} is being deleted, and the finalizer ${finalizer} holds it`;
      const who = adder ? `; ${adder} added it, and has not removed it` : "";
      return [{ key: `finalizer ${formatObject(object)} ${finalizer}`, lines: [held + who] }];
    }),
  );
}

const writesTo = ({ objects }: Activity, object: JsonMap) =>
  [...objects.values()]
    .flatMap(({ created, finalized }) => [created ?? [], finalized ?? []].flat())
    .filter(({ kind, name, namespace }) => {
      return kind === kindOf(object) && name === nameOf(object) && namespace === queryFor(object).namespace;
    });

const mentions =
  (finalizer: string) =>
  ({ changes = [] }: { changes?: { path: string; before: string; after: string }[] }) =>
    changes.some(({ path, before, after }) => {
      return path === "metadata.finalizers" && after.includes(`"${finalizer}"`) && !before.includes(`"${finalizer}"`);
    });

/** A reconcile that returns there relies on an event, which a predicate on the generation drops. */
export function stoppedAtFinalizer({ controllers, caseStartedAt, isOwn }: Evidence): Cause[] {
  return controllers.flatMap((controller): Cause[] => {
    const writes = controller.writesSince(caseStartedAt).filter(isOwn);
    const last = writes.at(-1);
    if (!last || controller.objects.get(objectKey(last))?.finalized !== last) return [];
    if (last.verb === "create" || writes.some((one) => one !== last && one.isEffective)) return [];
    const lines = [
      `${controller.title} added its finalizer to ${titleOf(last)}, and wrote nothing after that`,
      "a finalizer does not change the generation, so a predicate may drop the event: go on, or requeue",
    ];
    return [{ key: `silence ${controller.title}`, lines }];
  });
}
