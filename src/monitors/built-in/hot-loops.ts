import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeHotLoop } from "../../diagnose/causes/hot-loop.ts";
import { windowMs } from "../../diagnose/hot-loops.ts";
import { BoundedMap, mostFrequentFirst } from "../../util/collections.ts";
import { formatDuration, sleep } from "../../util/time.ts";
import { listSome } from "../../util/words.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { isHarness, isKubernetes } from "../watching/changes.ts";
import type { Update } from "../watching/watches.ts";

interface ObjectWrites {
  /** The latest writes, one more than is tolerated. */
  latest: { at: number; manager: string; paths: string[] }[];
  loop?: { from: number; to: number; writes: number; managers: string; about: Pick<Update, "subject" | "locator"> };
}

// The proxy sees what a controller was answering, so this check can tell a loop from hard work.
const ownCheck = {
  name: "no controller that the run started is in a hot loop",
  heading: "a controller that the run started was in a hot loop",
  isAlwaysEnforced: true,
};

export function hotLoops(context: BuiltInContext): BuiltIn {
  const max = context.settings.thresholds.writes;
  const activities = new Map<string, ObjectWrites>();
  const writesByManager = new BoundedMap<string, number>(1000);

  const endLoop = (activity: ObjectWrites | undefined) => {
    if (!activity?.loop) return;
    const { from, to, writes, managers, about } = activity.loop;
    const message = `wrote ${about.subject} ${writes} times`;
    const where = { lane: "controllers", subject: managers, locator: about.locator };
    context.recorder.interval({ ...where, from, to, level: "error", reason: "HotLoop", message });
    activity.loop = undefined;
  };

  const onObject = (update: Update) => {
    const { type, uid, subject, locator, at } = update;
    if (type === "deleted") {
      endLoop(activities.get(uid));
      activities.delete(uid);
    }
    if (type !== "changed") return;
    const { changes, manager = "an unknown writer" } = update.write;
    const paths = changes.map(({ path }) => path);
    writesByManager.set(manager, (writesByManager.get(manager) ?? 0) + 1);
    // During a large rollout, Kubernetes' own controllers update a status for each pod.
    if (isHarness(manager) || (isKubernetes(manager) && paths.every((path) => path.startsWith("status.")))) return;
    const activity = activities.get(uid) ?? { latest: [] };
    const latest = [...activity.latest.filter((write) => at - write.at <= windowMs), { at, manager, paths }];
    activities.set(uid, Object.assign(activity, { latest: latest.slice(-max - 1) }));
    if (latest.length <= max) return endLoop(activity);
    const managers = listSome(mostFrequentFirst(latest.map((write) => write.manager)), 3);
    const fields = listSome(mostFrequentFirst(latest.flatMap((write) => write.paths)), 3);
    const { from = latest[0]?.at ?? at, writes = max } = activity.loop ?? {};
    activity.loop = { from, to: at, writes: writes + 1, managers, about: { subject, locator } };
    const pace = `${writes + 1} times in ${formatDuration(at - from)}`;
    const message = `${managers} wrote ${subject} ${pace}, and ${max} in 10 s are tolerated${fields && `; it changes ${fields}`}`;
    const isNamedBelow = ownLoops().some(
      ({ loop: { write } }) => write.name === locator.name && write.kind === locator.kind,
    );
    if (!isNamedBelow) context.recorder.finding({ key: `${uid} ${from}`, message, from, to: at, locator });
  };

  const ownLoops = () =>
    (context.host.activities ?? []).flatMap((one) => [...one.hotLoops.loops.values()].map((loop) => ({ one, loop })));

  const reportOwnLoops = () => {
    for (const { one, loop } of ownLoops()) {
      const { key, lines } = describeHotLoop(one, loop);
      const { kind = "", name = "", namespace, from: to } = loop.write;
      const locator = { kind, name, ...(namespace && { namespace }) };
      context.recorder.finding({ check: ownCheck.name, key, message: `${lines[0]}`, from: loop.from, to, locator });
    }
  };

  return {
    checks: [
      { name: "no controller is in a hot loop", heading: "a controller was in a hot loop" },
      ...(context.host.activities ? [ownCheck] : []),
    ],
    startCollection() {
      context.watch("objects", onObject);
      if (context.host.activities) context.every(500, reportOwnLoops);
    },
    async collectData() {
      // Short cases may all end before a loop has shown itself.
      const since = context.now();
      const until = since + 0.8 * context.settings.phaseTimeoutMs;
      const isInDoubt = () => context.host.activities?.some((one) => one.hotLoops.isInDoubt(context.now(), since));
      while (isInDoubt() && context.now() < until) await sleep(100, context.host.signal);
      reportOwnLoops();
    },
    constructComputedIntervals() {
      for (const activity of activities.values()) endLoop(activity);
    },
    writeContentToStorage(_, directory) {
      const counts = JSON.stringify(Object.fromEntries(writesByManager), null, 2);
      writeFileSync(join(directory, "writes-by-manager.json"), `${counts}\n`);
    },
  };
}
