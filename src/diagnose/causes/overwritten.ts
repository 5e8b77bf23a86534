// A controller that changed the spec which it was given.
import { listSome } from "../../util/words.ts";
import { overwrittenFields } from "../activity.ts";
import { type Cause, type Evidence, titleOf } from "../evidence.ts";

export function overwrittenSpecs({ controllers, isOwn, caseStartedAt, stepWrites }: Evidence): Cause[] {
  return controllers.flatMap(({ title, objects }) =>
    [...objects.values()].flatMap(({ overwrote: write }): Cause[] => {
      const isTests = stepWrites.some(({ resource, name }) => resource === write?.resource && name === write.name);
      if (!write || !isTests || !isOwn(write) || write.from < caseStartedAt) return [];
      const fields = overwrittenFields(write).map(({ path, before, after }) => `${path}: ${before} → ${after}`);
      const lines = [
        `${title}'s ${write.verb} of ${titleOf(write)} overwrote what the test had set (${listSome(fields, 3)})`,
        ...(write.verb === "update"
          ? ["an update drops each field that the controller's type lacks, or tags differently"]
          : []),
      ];
      return [{ key: `overwrote ${titleOf(write)}`, lines }];
    }),
  );
}
