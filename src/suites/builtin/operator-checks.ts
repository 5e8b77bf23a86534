// What is true of any well-behaved operator's resource.

import { becomesReady } from "../../checks/readiness/readiness.ts";
import { getKey, getList, getPath, type JsonMap } from "../../data/json.ts";
import {
  formatObject,
  formatQuery,
  isTerminating,
  type Query,
  queryFor,
  uidOf,
  versionOf,
} from "../../data/objects.ts";
import type { AsyncCheck, ObjectCheck, View } from "../../plan/checks.ts";
import { someObject } from "../../plan/checks.ts";
import type { Source } from "../../util/errors.ts";
import { formatDuration } from "../../util/time.ts";
import { count } from "../../util/words.ts";
import { isOwnedBy, kindQuery } from "./children.ts";

export const quietMs = 5000;

/** Whatever its CRD says, it needs a status: without one it would be ready with no operator at all. */
export function isMadeReady(query: Query, source: Source): ObjectCheck {
  const check = becomesReady(query, source);
  const withStatus = (views: View[]) => views.map((view) => ({ ...view, hasStatus: true }));
  return {
    ...check,
    judge: (views) => check.judge(withStatus(views)),
    explain: (views) => check.explain(withStatus(views)),
  };
}

export function reportsGeneration(query: Query, source: Source): ObjectCheck {
  const reports = (object: JsonMap) =>
    [getKey(object, "status"), ...getList(object, "status", "conditions")].some(
      (holder) => getKey(holder, "observedGeneration") === (getPath(object, "metadata", "generation") ?? null),
    );
  const message = `neither the status of ${formatQuery(query)} nor a condition has its generation as observedGeneration`;
  return someObject(query, reports, { message }, source);
}

/** Reads the server each time, since a watch that had stalled would look quiet too. */
export function staysQuiet(objects: JsonMap[], source: Source, forMs = quietMs): AsyncCheck {
  const seen = objects.map((object) => ({ object, version: versionOf(object), writes: 0 }));
  let quietSince = performance.now();
  return {
    type: "async",
    source,
    isVolatile: true,
    async run(runtime) {
      const asked = performance.now();
      await Promise.all(
        seen.map(async (one) => {
          const [current = {}] = await runtime.read(queryFor(one.object));
          if (versionOf(current) === one.version) return;
          Object.assign(one, { version: versionOf(current), writes: one.writes + 1 });
          quietSince = performance.now();
        }),
      );
      if (asked - quietSince >= forMs) return { problems: [] };
      const notes = seen.flatMap(({ object, writes }) =>
        writes > 0 ? `${formatObject(object)} had changed at ${count(writes, "look")}` : [],
      );
      return {
        problems: [{ message: `the operator never stopped writing for ${formatDuration(forMs)}`, source, notes }],
      };
    },
  };
}

/** `others` are the children that there were before, any of which would be of the right kind without being new. */
export function isRestored(child: JsonMap, others: JsonMap[], owner: JsonMap, source: Source): ObjectCheck {
  const old = new Set([child, ...others].map(uidOf));
  const isNew = (object: JsonMap) => isOwnedBy(owner)(object) && !old.has(uidOf(object)) && !isTerminating(object);
  const message = `${formatObject(child)} was deleted, and the operator did not make it again`;
  return someObject(kindQuery(queryFor(child), owner), isNew, { message, object: queryFor(owner) }, source);
}
