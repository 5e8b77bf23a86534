// A Service that leads nowhere.
import { getPath, isMap, type JsonMap } from "../../data/json.ts";
import { formatLabels, formatObject, isTerminating, kindOf, labelsOf, nameOf } from "../../data/objects.ts";
import type { Cause, Evidence } from "../evidence.ts";

export function unmatchedSelectors({ objects }: Evidence): Cause[] {
  const pods = objects.filter((one) => kindOf(one) === "Pod" && !isTerminating(one));
  return objects.flatMap((service): Cause[] => {
    const given = kindOf(service) === "Service" ? getPath(service, "spec", "selector") : undefined;
    const selector = Object.entries(isMap(given) ? given : {});
    const unmet = (pod: JsonMap) => selector.filter(([key, value]) => labelsOf(pod)?.[key] !== value);
    const [closest] = pods.toSorted((a, b) => unmet(a).length - unmet(b).length);
    // With no pod at all, the selector is not what is wrong.
    if (!closest || unmet(closest).length === 0) return [];
    const wanted = formatLabels(Object.fromEntries(selector.map(([key, value]) => [key, String(value)])));
    const has = unmet(closest).map(([key]) => {
      const value = labelsOf(closest)?.[key];
      return value === undefined ? `no label ${key}` : `${key}=${value}`;
    });
    const lines = [
      `the selector of ${formatObject(service)}, ${wanted}, matches no pod`,
      `the closest, ${nameOf(closest)}, has ${has.join(" and ")}`,
    ];
    return [{ key: `selector ${nameOf(service)}`, lines }];
  });
}
