import { getPath, getString } from "../../data/json.ts";
import { isTerminating } from "../../data/objects.ts";
import { BoundedMap } from "../../util/collections.ts";
import { formatDuration } from "../../util/time.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { Spans } from "../framework/spans.ts";
import { leaseKind, podKind } from "../watching/kinds.ts";
import type { Update } from "../watching/watches.ts";

interface LeaseState extends Pick<Update, "subject" | "locator"> {
  /** Empty once it is released. */
  holder: string;
  since: number;
  /** By our clock, as holders' clocks differ. Missing for a lease that has not been written during the run. */
  renewedAt?: number;
  durationMs: number;
  hasExpired?: boolean;
}

export function leaderLeases(context: BuiltInContext): BuiltIn {
  const { recorder, settings, watches } = context;
  const spans = new Spans(recorder);
  const leases = new Map<string, LeaseState>();
  const stoppedPods = new BoundedMap<string, true>(1000);
  let lastGapAt = 0;

  // A holder is named after its pod, with or without a suffix. Losing the lease is expected if that pod was deleted.
  const wasStopped = ({ holder }: LeaseState) => stoppedPods.has(holder.replace(/_.*/s, ""));
  const report = ({ subject, locator, since }: LeaseState, what: string, from: number, to: number) =>
    recorder.finding({ key: `${subject} ${since}`, message: `${subject}: ${what}`, from, to, locator });
  const draw = (uid: string, { subject, locator }: LeaseState, from: number, holder: string) => {
    const [level, message] = holder ? (["info", `held by ${holder}`] as const) : (["warning", "no leader"] as const);
    spans.enter(uid, { lane: "controllers", subject, locator, from, level, message, reason: message });
  };

  const checkExpiry = (uid: string, lease: LeaseState, at: number) => {
    const { holder, renewedAt, durationMs } = lease;
    const expiry = Math.max(renewedAt ?? Infinity, lastGapAt) + durationMs;
    if (!holder || at <= expiry) return;
    lease.hasExpired = true;
    draw(uid, lease, expiry, "");
    if (!wasStopped(lease))
      report(lease, `${holder} did not renew it in ${formatDuration(durationMs)}, and lost it`, expiry, at);
  };

  const onLease = ({ type, object, uid, subject, locator, at }: Update) => {
    // Each API server has an identity lease, which is not for leader election.
    if (getString(object, "metadata", "labels", "apiserver.kubernetes.io/identity")) return;
    const last = leases.get(uid);
    if (last) checkExpiry(uid, last, at);
    if (type === "deleted") {
      spans.leave(uid, at);
      return void leases.delete(uid);
    }
    const holder = getString(object, "spec", "holderIdentity") ?? "";
    const durationMs = Number(getPath(object, "spec", "leaseDurationSeconds") ?? Infinity) * 1000;
    const since = last?.holder === holder && !last.hasExpired ? last.since : at;
    const lease = { subject, locator, holder, since, durationMs, renewedAt: type === "existing" ? undefined : at };
    leases.set(uid, lease);
    draw(uid, lease, at, holder);
    if (last?.renewedAt === undefined || !holder || holder === last.holder) return;
    if (last.holder === "") {
      const gapMs = at - last.since;
      if (gapMs > settings.thresholds.leaderless)
        report(last, `it had no leader for ${formatDuration(gapMs)}`, last.since, at);
    } else if (!wasStopped(last)) {
      report(last, `${last.holder} lost it to ${holder} without releasing it`, last.renewedAt, at);
    }
  };

  return {
    checks: [{ name: "no leader loses its lease", heading: "a lease lost its leader" }],
    whenDisruptive: "observe",
    startCollection() {
      context.watch(leaseKind, onLease);
      const onPod = ({ type, object, locator }: Update) => {
        if (type === "deleted" || isTerminating(object)) stoppedPods.set(locator.name, true);
      };
      context.watch(podKind, onPod, true);
      context.every(250, () => {
        // A renewal may have happened while the watch was down.
        if (!watches.isInSync(leaseKind)) lastGapAt = context.now();
        for (const [uid, lease] of leases) checkExpiry(uid, lease, context.now());
      });
    },
    constructComputedIntervals: (_, run) => spans.unfinished(run.to),
  };
}
