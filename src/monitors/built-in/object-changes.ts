import { count, listSome } from "../../util/words.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { creatorOf } from "../watching/changes.ts";
import type { Update } from "../watching/watches.ts";

// An object with more writes than this is in a loop, so only one write a second is recorded.
const maxInBurst = 100;
const refillMs = 1000;

/** Has no checks. It puts each write on the timeline, with what it changed. */
export function objectChanges(context: BuiltInContext): BuiltIn {
  const allowances = new Map<string, { left: number; at: number; unrecorded: number }>();

  const record = (update: Update, reason: string, message: string) => {
    const { subject, at, locator, type } = update;
    const changes = type === "changed" ? update.write.changes : undefined;
    context.mark(at, { lane: "objects", subject, level: "info", reason, message, locator, changes });
  };
  const by = (manager: string | undefined) => (manager ? ` by ${manager}` : "");

  const onObject = (update: Update) => {
    const { type, object, uid, at } = update;
    // Only users' monitors read them.
    if (context.settings.modules.length > 0) context.recorder.resource(object);
    if (type === "created") record(update, "Created", `created${by(creatorOf(object))}`);
    else if (type === "deleted") {
      allowances.delete(uid);
      record(update, "Deleted", "deleted");
    } else if (type === "changed") {
      const last = allowances.get(uid) ?? { left: maxInBurst, at, unrecorded: 0 };
      const left = Math.min(maxInBurst, last.left + (at - last.at) / refillMs);
      allowances.set(uid, { left: left < 1 ? left : left - 1, at, unrecorded: left < 1 ? last.unrecorded + 1 : 0 });
      if (left < 1) return;
      const { changes, manager } = update.write;
      const paths = changes.map(({ path }) => path);
      const what = paths.length > 0 ? `${listSome(paths, 3)} changed` : "written";
      const gap = last.unrecorded > 0 ? `, after ${count(last.unrecorded, "write")} not recorded` : "";
      record(update, "Changed", `${what}${by(manager)}${gap}`);
    }
  };

  return { checks: [], startCollection: () => context.watch("objects", onObject) };
}
