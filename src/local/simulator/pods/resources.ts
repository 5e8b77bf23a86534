// How much of a node a pod takes. CPU is counted in thousandths, and all else in whole units.
import { approximate, parseQuantity } from "../../../languages/jmespath/quantity.ts";
import type { Pod, Quantities } from "../objects.ts";

export type Amounts = Map<string, number>;

export function amountsOf(quantities: Quantities = {}): Amounts {
  const amounts: Amounts = new Map();
  for (const [name, text] of Object.entries(quantities)) {
    const quantity = parseQuantity(text);
    if (!quantity) continue;
    amounts.set(name, Math.ceil(approximate({ ...quantity, exponent: quantity.exponent + (name === "cpu" ? 3 : 0) })));
  }
  return amounts;
}

function combine(all: Amounts[], how: (a: number, b: number) => number): Amounts {
  const result: Amounts = new Map();
  for (const amounts of all) for (const [name, amount] of amounts) result.set(name, how(result.get(name) ?? 0, amount));
  return result;
}

export const sum = (all: Amounts[]): Amounts => combine(all, (a, b) => a + b);

/** The most that it needs at any one time, with one of the node's `pods`. */
export function requestsOf({ spec }: Pod): Amounts {
  const lasting: Amounts[] = [];
  const peaks: Amounts[] = [];
  for (const { resources, restartPolicy } of spec.initContainers ?? []) {
    const own = amountsOf(resources?.requests);
    peaks.push(sum([...lasting, own]));
    if (restartPolicy === "Always") lasting.push(own);
  }
  peaks.push(sum([...lasting, ...spec.containers.map(({ resources }) => amountsOf(resources?.requests))]));
  const needed = new Map([...combine(peaks, Math.max), ...amountsOf(spec.resources?.requests)]);
  return sum([needed, amountsOf(spec.overhead), new Map([["pods", 1]])]);
}
