// A write that succeeded, without the field that the check waits for.
import { unknownFields } from "../../proxy/effects.ts";
import { objectKey } from "../../proxy/traffic.ts";
import { listSome } from "../../util/words.ts";
import { type Cause, type Evidence, failingPaths, overlap, titleOf } from "../evidence.ts";

export function ignoredWrites({ controllers, subjects }: Evidence): Cause[] {
  return controllers.flatMap(({ title, objects }) =>
    subjects.flatMap(({ problem, name }): Cause[] => {
      const wanted = failingPaths(problem);
      const concerns = ({ path }: { path: string }) => wanted.some((one) => overlap(one, path));
      const writes = objects.get(objectKey(name))?.writes ?? [];
      const write = writes.findLast(({ ignored, changes }) => ignored?.some(concerns) || changes?.some(concerns));
      const lost = write?.ignored?.filter(concerns) ?? [];
      if (!write || lost.length === 0) return [];
      const fields = listSome(
        lost.map(({ path, after }) => `${path}: ${after}`),
        3,
      );
      const isStatusWrite = write.resource.endsWith("/status");
      const isPruned =
        lost.some(({ path }) => path.startsWith("status") === isStatusWrite) || isUnknown(write.notes, lost);
      const lines = isPruned
        ? [
            `the server pruned ${fields} from what ${title} wrote to ${titleOf(name)}: the CRD's schema has no such field`,
            "add the field to the CRD, or generate the CRD again",
          ]
        : isStatusWrite
          ? [`${title} sent ${fields} to the status subresource of ${titleOf(name)}, which stores only the status`]
          : [
              `${title} sent its status to the main resource of ${titleOf(name)}, where the server ignores it (${fields})`,
              "write it to the status subresource, as Status().Update() does",
            ];
      return [{ key: `${title} ignored ${objectKey(name)}`, lines }];
    }),
  );
}

/** Pruned fields that no check names. They may still be what the controller needed to remember. */
export function prunedElsewhere({ controllers, caseStartedAt, isOwn }: Evidence): Cause[] {
  return controllers.flatMap((controller) =>
    controller.writesSince(caseStartedAt).flatMap((write): Cause[] => {
      const fields = prunedFields(write.notes);
      if (fields.length === 0 || !isOwn(write)) return [];
      const line = `the server pruned ${listSome(fields, 3)} from what ${controller.title} wrote to ${titleOf(write)}: the schema has no such field`;
      return [{ key: `${controller.title} ignored ${objectKey(write)}`, lines: [line] }];
    }),
  );
}

/** The controller never saw these. */
export function prunedFromTest({ warnedWrites }: Evidence): Cause[] {
  return warnedWrites.toReversed().flatMap(({ warnings, ...name }): Cause[] => {
    const fields = prunedFields(warnings);
    if (fields.length === 0) return [];
    const lines = [
      `the server pruned ${listSome(fields, 3)} from the test's ${titleOf(name)}: the schema has no such field`,
      "check its spelling, or generate the CRD again",
    ];
    return [{ key: `pruned ${objectKey(name)}`, lines }];
  });
}

// Older versions of controller-gen's types send a creationTimestamp.
const prunedFields = (warnings: string[] = []) =>
  unknownFields(warnings).filter((field) => !field.endsWith("creationTimestamp"));

const isUnknown = (warnings: string[] | undefined, fields: { path: string }[]) =>
  fields.some(({ path }) => prunedFields(warnings).some((field) => overlap(field, path)));
