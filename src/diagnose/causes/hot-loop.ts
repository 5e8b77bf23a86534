// A controller that keeps writing one object.
import { objectKey } from "../../proxy/traffic.ts";
import { formatDuration } from "../../util/time.ts";
import { listSome } from "../../util/words.ts";
import type { Activity } from "../activity.ts";
import { type Cause, type Evidence, titleOf } from "../evidence.ts";
import type { HotLoop } from "../hot-loops.ts";

export function describeHotLoop({ title }: Activity, { write, writes, from, fields }: HotLoop): Cause {
  const pace = `${writes} times in ${formatDuration(write.from - from)}`;
  const change = write.changes?.find(({ path }) => path === fields[0]);
  const what = fields.length > 0 ? `changing ${listSome(fields, 3)}` : "creating and deleting it";
  const latest = change && write.verb !== "create" ? [`the latest write: ${change.before} → ${change.after}`] : [];
  return {
    key: `${title} loop ${objectKey(write)}`,
    lines: [`${title} is in a hot loop: it wrote ${titleOf(write)} ${pace}, ${what}`, ...latest],
  };
}

export function hotLoopCauses({ controllers, caseStartedAt, isForeign }: Evidence): Cause[] {
  return controllers.flatMap((controller) =>
    [...controller.hotLoops.loops.values()]
      .filter(({ write }) => write.from >= caseStartedAt && !isForeign(write.namespace, write.name))
      .map((loop) => describeHotLoop(controller, loop)),
  );
}
