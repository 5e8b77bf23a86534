// What the suite left untried, as the page shows it.
import { packageFigures, statementFigures } from "../../coverage/go/profile.ts";
import { grantsRights, hasWildcard } from "../../coverage/rights.ts";
import { leastMarkers, leastRoles } from "../../coverage/role.ts";
import { caveats, escalationNote, kindFigures, resourceName, rightsFigures } from "../../coverage/summary.ts";
import type { Coverage } from "../../record/coverage.ts";
import type { RunState } from "../../record/run-state.ts";
import { formatSource } from "../../util/errors.ts";
import type { PageCoverage } from "./model.ts";

export function pageCoverage(coverage: Coverage, run: RunState): PageCoverage {
  return {
    cases: coverage.cases,
    caveats: caveats(coverage, run),
    go: coverage.go && { figures: statementFigures(coverage.go.files), packages: packageFigures(coverage.go) },
    kinds: coverage.kinds.map((kind) => ({
      title: `${kind.kind} (${kind.apiVersion})`,
      figures: kindFigures(kind),
      spec: kind.spec.map(({ values = [], ...field }) => ({
        ...field,
        unsetValues: values.flatMap(({ value, set }) => (set ? [] : value)),
      })),
      status: kind.status,
    })),
    controllers: coverage.controllers.map((rights) => ({
      name: rights.controller,
      figures: rightsFigures(rights),
      caveat: grantsRights(rights) ? escalationNote : undefined,
      unused: (rights.granted ?? [])
        .filter((grant) => grant.unused.length > 0 || hasWildcard(grant))
        .map((grant) => ({
          resource: resourceName(grant),
          verbs: grant.unused.join(", ") || "the rest of its wildcard",
          role: grant.role,
          source: grant.source && formatSource(grant.source),
        })),
      least:
        rights.needed.length > 0 ? { roles: leastRoles(rights), markers: leastMarkers(rights).join("\n") } : undefined,
    })),
  };
}
