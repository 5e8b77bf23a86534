import type { Json, JsonPath } from "../../data/json.ts";
import { formatPath, getList, getString, isMap } from "../../data/json.ts";
import { absent, formatValue, lastApplied } from "../../data/values.ts";
import type { Interval } from "../../record/events.ts";
import { count, listSome } from "../../util/words.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { creatorOf } from "../watching/changes.ts";
import type { Update } from "../watching/watches.ts";

// An object with more writes than this is in a loop, so only one write a second is recorded.
const maxInBurst = 100;
const refillMs = 1000;
const maxFields = 200;
const bookkeeping = new Set([
  ...["name", "namespace", "uid", "creationTimestamp", "resourceVersion", "generation", "managedFields"],
  lastApplied,
]);

/** Has no checks. It puts each write on the timeline, with what it changed. */
export function objectChanges(context: BuiltInContext): BuiltIn {
  const allowances = new Map<string, { left: number; at: number; unrecorded: number }>();

  const record = ({ subject, at, locator }: Update, reason: string, message: string, more: Partial<Interval>) =>
    context.mark(at, { lane: "objects", subject, level: "info", reason, message, locator, ...more });
  const by = (manager: string | undefined) => (manager ? ` by ${manager}` : "");

  const onObject = (update: Update) => {
    const { type, object, uid, at } = update;
    // Only users' monitors read them.
    if (context.settings.modules.length > 0) context.recorder.resource(object);
    if (type === "created") {
      const fields = [...fieldsOf(object, [])];
      const changes = fields
        .slice(0, maxFields)
        .map(([path, value]) => ({ path: formatPath(path), before: absent, after: formatValue(value) }));
      const gap = fields.length > maxFields ? `, with ${count(fields.length - maxFields, "field")} not recorded` : "";
      record(update, "Created", `created${by(creatorOf(object))}${gap}`, { changes });
    } else if (type === "deleted") {
      allowances.delete(uid);
      // The server does not say who deleted an object. Its owner lets a report tell the garbage collector's work.
      const [owner] = getList(object, "metadata", "ownerReferences");
      const owned = owner && { owner: `${getString(owner, "kind")} ${getString(owner, "name")}` };
      record(update, "Deleted", "deleted", { locator: { ...update.locator, ...(owned || {}) } });
    } else if (type === "changed") {
      const last = allowances.get(uid) ?? { left: maxInBurst, at, unrecorded: 0 };
      const left = Math.min(maxInBurst, last.left + (at - last.at) / refillMs);
      allowances.set(uid, { left: left < 1 ? left : left - 1, at, unrecorded: left < 1 ? last.unrecorded + 1 : 0 });
      if (left < 1) return;
      const { changes, manager } = update.write;
      const paths = changes.map(({ path }) => path);
      const what = paths.length > 0 ? `${listSome(paths, 3)} changed` : "written";
      const gap = last.unrecorded > 0 ? `, after ${count(last.unrecorded, "write")} not recorded` : "";
      record(update, "Changed", `${what}${by(manager)}${gap}`, { changes });
    }
  };

  return { checks: [], startCollection: () => context.watch("objects", onObject) };
}

/** Each value with its path. Metadata comes after the spec and the data, which are what tests are about. */
function* fieldsOf(value: Json, path: JsonPath): Generator<[JsonPath, Json]> {
  if (path.length === 0 && isMap(value)) {
    const { apiVersion: _version, kind: _kind, metadata = {}, status = {}, ...rest } = value;
    for (const [key, inner] of Object.entries({ ...rest, metadata, status })) yield* fieldsOf(inner, [key]);
  } else if (Array.isArray(value)) for (const [i, item] of value.entries()) yield* fieldsOf(item, [...path, i]);
  else if (!isMap(value)) yield [path, value];
  else {
    for (const [key, inner] of Object.entries(value)) {
      const isBookkeeping =
        path[0] === "metadata" && (key === lastApplied || path.length === 1) && bookkeeping.has(key);
      if (!isBookkeeping) yield* fieldsOf(inner, [...path, key]);
    }
  }
}
