// An ensemble of scorers, weighted by how well each has ranked recent runs before training on them. Projects differ:
// failures may follow from the change, from the last run, or from chance.
import { type FeatureName, featureNames, features } from "./features.ts";
import { Learner, pairsInOrder } from "./learner.ts";
import type { TrainingExample } from "./training-example.ts";
import { addScaled } from "./vectors.ts";

/** How fast weight moves to the better scorer, and how much of each score is kept at each run. */
const learningRate = 10;
const decay = 0.99;

interface Member {
  learner: Learner;
  /** The logarithm of its initial weight, for when the change is known and when it is not. */
  prior: { known: number; unknown: number };
  /** Its decaying sum of APFDs, for the same two cases. */
  score: { known: number; unknown: number };
}

function member(
  weightOf: (name: FeatureName) => number,
  stiffness: (name: FeatureName) => number,
  known: number,
  unknown: number,
): Member {
  const firmness = featureNames.map((name) => stiffness(name) * features[name].spread ** 2);
  const learner = new Learner(featureNames.map(weightOf), firmness);
  return { learner, prior: { known, unknown }, score: { known: 0, unknown: 0 } };
}

const defaultWeight = (name: FeatureName) => features[name].weight;
const ignoresChange = (name: FeatureName) =>
  ["alikeFailed", "neverRan"].includes(name) || (features[name].group === "failures" && !name.startsWith("failuresBy"));
const historyWeight = (name: FeatureName) => (ignoresChange(name) ? defaultWeight(name) : 0);
const only = (chosen: FeatureName, weight: number) => (name: FeatureName) => (name === chosen ? weight : 0);
const frozen = () => Infinity;

export class Ensemble {
  readonly #members = [
    // Most histories are too short to learn thirty weights from, so the first scorer stays close to the defaults.
    member(defaultWeight, () => 300, 0, -1),
    member(defaultWeight, () => 5, -2, -2),
    member(historyWeight, (name) => (ignoresChange(name) ? 3 : Infinity), -3, 0),
    // Most failed and most recently failed.
    member(only("failureCount", 3), frozen, -4, -1),
    member(only("recency", 8), frozen, -4, -1),
  ];

  weights(changeIsKnown: boolean): Float64Array {
    const kind = changeIsKnown ? "known" : "unknown";
    const logs = this.#members.map(({ prior, score }) => prior[kind] + learningRate * score[kind]);
    // Every scorer keeps a tiny weight, which breaks the best scorer's ties.
    const votes = logs.map((log) => Math.exp(log - Math.max(...logs)) + 1e-6);
    const total = votes.reduce((a, b) => a + b);
    const blend = new Float64Array(featureNames.length);
    for (const [m, { learner }] of this.#members.entries()) {
      addScaled(blend, learner.weights, (votes[m] as number) / total);
    }
    return blend;
  }

  learn(example: TrainingExample, changeIsKnown: boolean): void {
    if (example.passed.length === 0) return;
    const kind = changeIsKnown ? "known" : "unknown";
    for (const { learner, score } of this.#members) {
      score[kind] = score[kind] * decay + pairsInOrder(learner.weights, example);
      learner.learn(example);
    }
  }
}
