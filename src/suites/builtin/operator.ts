// builtin:operator: checks any operator, given one of its resources.

import type { Manifest } from "../../checks/differences.ts";
import { allGone } from "../../checks/gone.ts";
import { isSettled } from "../../checks/settled.ts";
import { getMap, type JsonMap } from "../../data/json.ts";
import { formatQuery, isBuiltIn, kindOf, type Query, queryFor } from "../../data/objects.ts";
import { readManifests } from "../../formats/kuttl/documents.ts";
import { toApply } from "../../formats/kuttl/objects.ts";
import type { SuiteFields } from "../../formats/kuttl/schema.ts";
import { timeoutFor } from "../../formats/kuttl/timeouts.ts";
import type { Check } from "../../plan/checks.ts";
import type { Case, CaseEntry, Operation } from "../../plan/plan.ts";
import type { Runtime } from "../../plan/runtime.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { builtinOperator } from "../locations.ts";
import { childrenOf } from "./children.ts";
import { isMadeReady, isRestored, quietMs, reportsGeneration, staysQuiet } from "./operator-checks.ts";

// Deleting any other kind could lose data, or its absence could be intended.
const restorableKinds = ["Deployment", "StatefulSet", "DaemonSet", "Service", "ConfigMap"];
const restMs = 3000;

export function operatorCases(sample: string | undefined, fields: SuiteFields): CaseEntry[] {
  if (sample === undefined)
    throw new UserError(`${builtinOperator} needs one of the operator's resources: pass --sample FILE`);
  const manifests = readManifests(sample).map(withoutNamespace);
  const subject = manifests.findLast(({ value }) => !isBuiltIn(queryFor(value).apiVersion)) ?? manifests.at(-1);
  if (!subject) throw new UserError("the sample holds no object", { file: sample });
  const steps = new SampleSteps(queryFor(subject.value), subject.sourceOf([]), timeoutFor("assert", fields));
  // Creating, not merging: an object that is already there is somebody's, and one case deletes it.
  const create = manifests.map(
    (one): Operation => ({ ...toApply(one, timeoutFor("apply", fields), "stop"), method: "create" }),
  );
  return Object.entries(steps.byCase()).map(([name, check]) => ({
    name,
    group: builtinOperator,
    directory: ".",
    namespace: { name: fields.namespace || undefined, prefix: "seatrial" },
    load: async (namespace): Promise<Case> => ({
      clusters: [undefined],
      // In a fixed namespace all would create the same object, so they take turns.
      locks: [{ kind: builtinOperator, name: namespace }],
      steps: [
        { name: "0-create", assertions: 1, try: [...create, steps.ready()] },
        ...(check ? [{ name: `1-${name}`, assertions: 1, try: [check] }] : []),
      ],
      timeoutMs: timeoutFor("apply", fields),
      cleanup: { when: fields.delete ?? "all", timeoutMs: timeoutFor("cleanup", fields) },
      showEvents: !fields.suppress?.includes("events"),
      files: [sample],
    }),
  }));
}

export function withoutNamespace(manifest: Manifest): Manifest {
  const { namespace: _given, ...metadata } = getMap(manifest.value.metadata);
  return { ...manifest, value: { ...manifest.value, metadata } };
}

class SampleSteps {
  readonly #query: Query;
  readonly #source: Source;
  readonly #common: { source: Source; timeoutMs: number; onFailure: "stop" };

  constructor(query: Query, source: Source, timeoutMs: number) {
    this.#query = query;
    this.#source = source;
    this.#common = { source, timeoutMs, onFailure: "stop" };
  }

  ready(): Operation {
    return this.#wait([isMadeReady(this.#query, this.#source)]);
  }

  /** What each case does once the sample is ready. */
  byCase(): Record<string, Operation | undefined> {
    const source = this.#source;
    return {
      "becomes-ready": undefined,
      "reports-observed-generation": this.#wait([reportsGeneration(this.#query, source)]),
      "is-quiet-at-rest": this.#withChildren((owner, children) => [
        this.#wait([staysQuiet([owner, ...children], source)], quietMs),
      ]),
      "restores-a-deleted-child": this.#withChildren((owner, children) => {
        const chosen = restorableKinds.flatMap((kind) =>
          children.filter((child) => kindOf(child) === kind).slice(0, 1),
        );
        if (chosen.length === 0)
          return [{ ...this.#common, type: "end-case", skip: `it owns no ${restorableKinds.join(", ")}` }];
        const restoring = (child: JsonMap) => [
          this.#atRest(),
          this.#delete(queryFor(child)),
          this.#wait([isRestored(child, children, owner, source)]),
          this.ready(),
        ];
        return chosen.flatMap(restoring);
      }),
      "deletes-cleanly": this.#withChildren((owner, children) => [
        this.#delete(queryFor(owner)),
        this.#wait(children.map((child) => allGone(queryFor(child), [child], source))),
      ]),
    };
  }

  /** An operator that is still reconciling would restore even a child that it does not watch. */
  #atRest(): Operation {
    return this.#withChildren((owner, children, runtime) => {
      const quiet = staysQuiet([owner, ...children], this.#source, restMs);
      return [this.#wait(runtime.controllers() ? [quiet, isSettled(restMs, this.#source)] : [quiet], restMs)];
    });
  }

  #wait(checks: Check[], moreMs = 0): Operation {
    return { ...this.#common, type: "wait", checks, collectors: [], timeoutMs: this.#common.timeoutMs + moreMs };
  }

  #delete(query: Query): Operation {
    return { ...this.#common, type: "delete", targets: [{ query, source: this.#source }] };
  }

  #withChildren(operations: (owner: JsonMap, children: JsonMap[], runtime: Runtime) => Operation[]): Operation {
    return {
      ...this.#common,
      type: "deferred",
      build: async (runtime) => {
        const [owner] = await runtime.read(this.#query);
        if (!owner) throw new UserError(`${formatQuery(this.#query)} is gone`, this.#source);
        return operations(owner, await childrenOf(owner, runtime), runtime);
      },
    };
  }
}
