// A Service that leads nowhere.

import { getList, getPath, getString, isMap, type JsonMap } from "../../data/json.ts";
import { formatLabels, formatObject, isTerminating, kindOf, labelsOf, nameOf } from "../../data/objects.ts";
import { listSome } from "../../util/words.ts";
import type { Cause, Evidence } from "../evidence.ts";

export function deadEndServices({ objects }: Evidence): Cause[] {
  const pods = objects.filter((one) => kindOf(one) === "Pod" && !isTerminating(one));
  return objects.flatMap((service): Cause[] => {
    const given = kindOf(service) === "Service" ? getPath(service, "spec", "selector") : undefined;
    const selector = Object.entries(isMap(given) ? given : {});
    const unmet = (pod: JsonMap) => selector.filter(([key, value]) => labelsOf(pod)?.[key] !== value);
    const [closest] = pods.toSorted((a, b) => unmet(a).length - unmet(b).length);
    // With no pod at all, the selector is not what is wrong.
    if (!closest) return [];
    if (unmet(closest).length === 0)
      return selector.length > 0
        ? missingPorts(
            service,
            pods.filter((pod) => unmet(pod).length === 0),
          )
        : [];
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

/** A numbered port needs no declaration, but a named one does. */
function missingPorts(service: JsonMap, pods: JsonMap[]): Cause[] {
  const names = pods
    .flatMap((pod) => [...getList(pod, "spec", "containers"), ...getList(pod, "spec", "initContainers")])
    .flatMap((container) => getList(container, "ports").flatMap((port) => getString(port, "name") ?? []));
  return getList(service, "spec", "ports")
    .flatMap((port) => getString(port, "targetPort") ?? [])
    .filter((target) => !names.includes(target))
    .map((target) => {
      const have = names.length > 0 ? `; they have ${listSome([...new Set(names)])}` : "";
      const line = `the targetPort of ${formatObject(service)}, ${target}, is not the name of any port of its pods${have}`;
      return { key: `port ${nameOf(service)}`, lines: [line] };
    });
}
