// Several scorers, blended by how well each has lately ranked runs that it had not yet seen. Projects differ: in
// some a failure follows from the change, in others from the last run, in others from nothing but chance.
import { type FeatureName, featureNames, features } from "./features.ts";
import { Learner, pairsInOrder } from "./learner.ts";
import type { Lesson } from "./lesson.ts";
import { addScaled } from "./vectors.ts";

/** How fast the say goes to whoever ranks better, and what is kept of their standing at each run. */
const eagerness = 10;
const memory = 0.99;

interface Member {
  learner: Learner;
  /** Logarithms of its say before any run, for a change that is known and for one that is not. */
  trust: { known: number; unknown: number };
  /** Its fading sum of APFDs, likewise. */
  standing: { known: number; unknown: number };
}

function member(
  weightOf: (name: FeatureName) => number,
  hold: (name: FeatureName) => number,
  known: number,
  unknown: number,
): Member {
  const firmness = featureNames.map((name) => hold(name) * features[name].spread ** 2);
  const learner = new Learner(featureNames.map(weightOf), firmness);
  return { learner, trust: { known, unknown }, standing: { known: 0, unknown: 0 } };
}

const usual = (name: FeatureName) => features[name].weight;
const ignoresChange = (name: FeatureName) =>
  ["alikeFailed", "neverRan"].includes(name) || (features[name].group === "failures" && !name.startsWith("failuresBy"));
const only = (chosen: FeatureName, weight: number) => (name: FeatureName) => (name === chosen ? weight : 0);
const never = () => Infinity;

export class Panel {
  readonly #members = [
    // Most histories are too short to learn thirty weights from, so the first is slow to leave the usual ones.
    member(usual, () => 300, 0, -1),
    member(usual, () => 5, -2, -2),
    member(
      (name) => (ignoresChange(name) ? usual(name) : 0),
      (name) => (ignoresChange(name) ? 3 : Infinity),
      -3,
      0,
    ),
    // Most failed and most recently failed.
    member(only("failureCount", 3), never, -4, -1),
    member(only("recency", 8), never, -4, -1),
  ];

  weights(changeIsKnown: boolean): Float64Array {
    const kind = changeIsKnown ? "known" : "unknown";
    const logs = this.#members.map(({ trust, standing }) => trust[kind] + eagerness * standing[kind]);
    // Even the last keeps a whisper, which orders the tests that the leader cannot tell apart.
    const says = logs.map((log) => Math.exp(log - Math.max(...logs)) + 1e-6);
    const total = says.reduce((a, b) => a + b);
    const blend = new Float64Array(featureNames.length);
    for (const [m, { learner }] of this.#members.entries()) {
      addScaled(blend, learner.weights, (says[m] as number) / total);
    }
    return blend;
  }

  learn(lesson: Lesson, changeIsKnown: boolean): void {
    if (lesson.passed.length === 0) return;
    const kind = changeIsKnown ? "known" : "unknown";
    for (const { learner, standing } of this.#members) {
      standing[kind] = standing[kind] * memory + pairsInOrder(learner.weights, lesson);
      learner.learn(lesson);
    }
  }
}
