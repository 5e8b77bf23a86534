import { BoundedMap, getOrInsert } from "../../util/collections.ts";
import { count } from "../../util/words.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { isHarness } from "../watching/changes.ts";
import type { Update } from "../watching/watches.ts";

/** A field that two managers keep overwriting. */
interface Conflict {
  holder: string;
  rival?: string;
  /** How often the field's owner has changed between the two. */
  handovers: number;
  from: number;
  at: number;
  /** Set once it has been reported. */
  message?: string;
}

const conflictExpiryMs = 60_000;
const maxFields = 50;

export function fightingControllers(context: BuiltInContext): BuiltIn {
  const objects = new Map<string, { about: Pick<Update, "subject" | "locator">; fields: Map<string, Conflict> }>();

  const draw = ({ locator }: Pick<Update, "locator">, { holder, rival, from, at, message }: Conflict) => {
    if (!message) return;
    const where = { lane: "controllers", subject: [holder, rival].sort().join(" and "), locator };
    context.recorder.interval({ ...where, from, to: at, level: "error", reason: "Fight", message });
  };
  const forget = (uid: string) => {
    const known = objects.get(uid);
    if (known) for (const conflict of known.fields.values()) draw(known.about, conflict);
    objects.delete(uid);
  };

  const onObject = (update: Update) => {
    const { type, uid, subject, locator, at } = update;
    if (type === "deleted") forget(uid);
    if (type !== "changed") return;
    const known = getOrInsert(objects, uid, () => ({
      about: { subject, locator },
      fields: new BoundedMap<string, Conflict>(maxFields),
    }));
    for (const { path, before, after, manager } of update.write.changes) {
      // A test may change a field to see the operator restore it, so the test's own writes do not count.
      if (!manager || isHarness(manager)) continue;
      const last = known.fields.get(path);
      const isRecent = last && at - last.at <= conflictExpiryMs;
      if (isRecent && last.holder === manager) continue;
      const goesOn = isRecent && (last.rival ?? manager) === manager;
      if (last && !goesOn) draw(known.about, last);
      const conflict: Conflict = goesOn
        ? { holder: manager, rival: last.holder, handovers: last.handovers + 1, from: last.from, at }
        : { holder: manager, handovers: 1, from: at, at };
      known.fields.set(path, conflict);
      const roundTrips = Math.floor(conflict.handovers / 2);
      if (roundTrips <= context.settings.thresholds.roundTrips) continue;
      const sides = [`${manager} sets ${after}`, `${conflict.rival} sets ${before}`].sort().join(", and ");
      const managers = [manager, conflict.rival].sort().join(" and ");
      conflict.message = `${managers} fight over ${path} of ${subject}, with ${count(roundTrips, "round trip")}: ${sides}`;
      const { from, message } = conflict;
      context.recorder.finding({
        key: `${uid} ${path} ${from}`,
        message,
        from,
        to: at,
        locator: { ...locator, field: path },
      });
    }
  };

  return {
    checks: [{ name: "no controllers fight over a field", heading: "controllers fought over a field" }],
    startCollection: () => context.watch("objects", onObject),
    constructComputedIntervals() {
      for (const uid of objects.keys()) forget(uid);
    },
  };
}
