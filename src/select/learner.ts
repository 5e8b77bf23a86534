// A linear scorer that learns one run at a time. Its loss is logistic over pairs of a failed and a passed test,
// a smooth stand-in for APFD. It keeps the curvature of all earlier runs' losses and takes one Newton step for each
// new run, so it needs no stored examples and no refitting.
import type { TrainingExample } from "./training-example.ts";
import { add, addScaled, scaleInto } from "./vectors.ts";

/** Earlier runs decay by this factor at each new one, so that the weights follow a project as it changes. */
const decay = 0.995;

export function dot(weights: Float64Array, row: Float64Array): number {
  let sum = 0;
  for (let j = 0; j < weights.length; j++) sum += (weights[j] as number) * (row[j] as number);
  return sum;
}

/** The share of a run's pairs of a failed and a passed test that these weights put in the right order. */
export function pairsInOrder(weights: Float64Array, { failed, passed, shares }: TrainingExample): number {
  const failedScores = failed.map((row) => dot(weights, row));
  let right = 0;
  for (let p = 0; p < passed.length; p++) {
    const score = dot(weights, passed[p] as Float64Array);
    for (const own of failedScores) right += (shares[p] as number) * (1 + Math.sign(own - score));
  }
  return right / (2 * failed.length);
}

export class Learner {
  readonly weights: Float64Array;
  readonly #penalties: readonly number[];
  /** The lower triangle of a square matrix. */
  readonly #curvature: Float64Array;

  /** `penalties` regularise the weights. A weight with an infinite penalty never changes. */
  constructor(weights: readonly number[], penalties: readonly number[]) {
    this.weights = Float64Array.from(weights);
    this.#penalties = penalties;
    this.#curvature = new Float64Array(weights.length ** 2);
  }

  learn({ failed, passed, shares }: TrainingExample): void {
    if (this.#penalties.every((penalty) => penalty === Infinity)) return;
    const size = this.weights.length;
    const passedScores = passed.map((row) => dot(this.weights, row));
    const slope = new Float64Array(size);
    // The sum over pairs of c(x - y)(x - y)' is taken apart, so that it costs a product for each row and not each pair.
    const pulls = new Float64Array(passed.length);
    const curves = new Float64Array(passed.length);
    scaleInto(this.#curvature, this.#curvature, decay);
    for (const own of failed) {
      const score = dot(this.weights, own);
      const others = new Float64Array(size);
      let pull = 0;
      let curve = 0;
      for (let p = 0; p < passed.length; p++) {
        const wrong = 1 / (1 + Math.exp(score - (passedScores[p] as number)));
        const pairPull = ((shares[p] as number) * wrong) / failed.length;
        const pairCurve = pairPull * (1 - wrong);
        addScaled(others, passed[p] as Float64Array, pairCurve);
        add(pulls, p, pairPull);
        add(curves, p, pairCurve);
        pull += pairPull;
        curve += pairCurve;
      }
      addScaled(slope, own, pull);
      this.#addProduct(own, own, curve);
      this.#addProduct(own, others, -1);
      this.#addProduct(others, own, -1);
    }
    for (let p = 0; p < passed.length; p++) {
      const row = passed[p] as Float64Array;
      addScaled(slope, row, -(pulls[p] as number));
      this.#addProduct(row, row, curves[p] as number);
    }
    const step = solve(this.#curvature, this.#penalties, slope);
    // Damped, since one surprising run lies far outside the range where the loss is like a parabola.
    addScaled(this.weights, step, 1 / (1 + dot(step, slope)));
  }

  #addProduct(left: Float64Array, right: Float64Array, factor: number): void {
    const size = left.length;
    const curvature = this.#curvature;
    for (let i = 0; i < size; i++) {
      const scaled = factor * (left[i] as number);
      if (scaled === 0 || this.#penalties[i] === Infinity) continue;
      for (let j = 0; j <= i; j++) add(curvature, i * size + j, scaled * (right[j] as number));
    }
  }
}

/** Solves (matrix + diagonal) x = right by Cholesky's method, reading only the matrix's lower triangle. */
export function solve(matrix: Float64Array, diagonal: readonly number[], right: Float64Array): Float64Array {
  const size = right.length;
  const lower = matrix.slice();
  const at = (i: number, j: number) => lower[i * size + j] as number;
  for (let j = 0; j < size; j++) {
    for (let i = j; i < size; i++) {
      let rest = at(i, j);
      for (let k = 0; k < j; k++) rest -= at(i, k) * at(j, k);
      lower[i * size + j] = i === j ? Math.sqrt(rest + (diagonal[j] as number)) : rest / at(j, j);
    }
  }
  const x = right.slice();
  for (let i = 0; i < size; i++) {
    for (let k = 0; k < i; k++) add(x, i, -at(i, k) * (x[k] as number));
    x[i] = (x[i] as number) / at(i, i);
  }
  for (let i = size - 1; i >= 0; i--) {
    for (let k = i + 1; k < size; k++) add(x, i, -at(k, i) * (x[k] as number));
    x[i] = (x[i] as number) / at(i, i);
  }
  return x;
}
