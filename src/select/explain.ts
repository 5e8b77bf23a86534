// Says why a test ranks where it does. The score is a sum, so its largest parts are the reasons.

import type { ChangedFile } from "../history/model.ts";
import { count } from "../util/words.ts";
import { type FeatureGroup, featureNames, features } from "./features.ts";
import { mainFiles, type Signals } from "./signals/signals.ts";

const maxReasons = 3;
const minLift = 0.05;

export function explainer(signals: Signals, weights: Float64Array, change: readonly ChangedFile[]) {
  const { failures, paths } = signals;
  const wordings: Record<FeatureGroup, (test: number) => string | undefined> = {
    edited: () => undefined,
    new: () => undefined,
    path: (test) =>
      signals.features.edited[test] ? undefined : `its path is like ${paths.nearest(test, mainFiles(change))}`,
    uses: (test) => {
      const steps = Math.round(1 / (signals.features.dependsOnChange[test] as number));
      return steps === 1 ? "it uses changed code directly" : `it uses changed code, ${steps} steps away`;
    },
    coChange: () => "it was edited together with these files or their folders before",
    edits: () => "it is often edited",
    precedent: () => "it failed when these files or their folders changed before",
    alike: () => "tests like it are edited here, or have failed",
    failures: (test) => {
      const age = failures.ageOf(test);
      const last = age === 0 ? "including the latest" : `last ${count(age, "run")} ago`;
      return `it failed in ${failures.counts[test]} of ${count(failures.runsOf(test), "run")}, ${last}`;
    },
  };
  let means: number[] | undefined;

  return (test: number, hasOtherReason: boolean): string[] => {
    means ??= signals.columns.map((column) => column.reduce((a, b) => a + b, 0) / column.length);
    const lifts = new Map<FeatureGroup, number>();
    const present = new Set<FeatureGroup>();
    for (const [j, name] of featureNames.entries()) {
      const [value, { group }] = [signals.features[name][test] as number, features[name]];
      lifts.set(group, (lifts.get(group) ?? 0) + (weights[j] as number) * (value - (means[j] as number)));
      if (value > 0) present.add(group);
    }
    const reasons = [...lifts]
      .filter(([group, lift]) => lift >= minLift && present.has(group))
      .sort((a, b) => b[1] - a[1])
      .flatMap(([group]) => wordings[group](test) ?? []);
    return reasons.length > 0 || hasOtherReason
      ? reasons.slice(0, maxReasons)
      : ["no signal favours it; it is next in the ranking"];
  };
}
