// Arithmetic on columns: one number for each test.

import { getOrInsert } from "../util/collections.ts";

export type Column = Float64Array;

export function add(column: Column, i: number, amount: number): void {
  column[i] = (column[i] as number) + amount;
}

export function raise(column: Column, i: number, min: number): void {
  if (min > (column[i] as number)) column[i] = min;
}

/** Turns counts into `ln(1 + gain × count)`, in place. */
export function compress(column: Column, gain: number): void {
  for (let i = 0; i < column.length; i++) {
    const value = column[i] as number;
    if (value !== 0) column[i] = Math.log(1 + gain * value);
  }
}

export function scaleInto(target: Column, source: Column, factor: number): void {
  for (let i = 0; i < target.length; i++) target[i] = (source[i] as number) * factor;
}

export function addScaled(target: Column, source: Column, factor: number): void {
  for (let i = 0; i < target.length; i++) target[i] = (target[i] as number) + (source[i] as number) * factor;
}

export { append } from "../util/collections.ts";

/** Numbers for names, from 0. */
export class Numbering {
  readonly #numbers = new Map<string, number>();

  get size(): number {
    return this.#numbers.size;
  }

  find(name: string): number | undefined {
    return this.#numbers.get(name);
  }

  of(name: string): number {
    return getOrInsert(this.#numbers, name, () => this.#numbers.size);
  }
}
