// Which pods a kubelet ends to make room for a critical one.
import type { Pod } from "../objects.ts";
import type { Admitted, Shortage } from "./admission.ts";
import { sum } from "./resources.ts";

type Need = Pick<Shortage, "resource" | "missing">;

const priorityOf = (pod: Pod) => pod.spec.priority ?? 0;

/** Whether it has the priority of `system-cluster-critical` or more. */
export const isCritical = (pod: Pod): boolean => priorityOf(pod) >= 2_000_000_000;

export function remainingWithout(needs: Need[], victims: Admitted[]): Need[] {
  const freed = sum(victims.map(({ requests }) => requests));
  return needs
    .map(({ resource, missing }) => ({ resource, missing: missing - (freed.get(resource) ?? 0) }))
    .filter(({ missing }) => missing > 0);
}

/** Takes the pod that comes closest to meeting the needs, and the smaller of two that tie, until they are met. */
function fewestToMeet(needs: Need[], candidates: Admitted[]): Admitted[] {
  const distance = ({ requests }: Admitted) =>
    needs.reduce(
      (all, { resource, missing }) => all + Math.max(1 - (requests.get(resource) ?? 0) / missing, 0) ** 2,
      0,
    );
  const by = (name: string, a: Admitted, b: Admitted) => (a.requests.get(name) ?? 0) - (b.requests.get(name) ?? 0);
  const [best, ...rest] = candidates.toSorted(
    (a, b) => distance(a) - distance(b) || by("memory", a, b) || by("cpu", a, b),
  );
  return best && needs.length > 0 ? [best, ...fewestToMeet(remainingWithout(needs, [best]), rest)] : [];
}

/** A pod is chosen only for what those of lower QoS classes cannot free. All of them together may not be enough. */
export function chooseVictims(pod: Pod, needs: Need[], others: Admitted[]): Admitted[] {
  const lesser = others.filter((other) => priorityOf(other.pod) < priorityOf(pod));
  const classes = ["Guaranteed", "Burstable", "BestEffort"].map((name) =>
    lesser.filter((other) => other.pod.status.qosClass === name),
  );
  const victims: Admitted[] = [];
  for (const [i, candidates] of classes.entries()) {
    victims.push(...fewestToMeet(remainingWithout(needs, [...victims, ...classes.slice(i + 1).flat()]), candidates));
  }
  return victims;
}
