// An operation is a list of actions, one for each of its objects, which are all attempted.

import type { Bound } from "../../../checks/tree/index.ts";
import type { JsonMap } from "../../../data/json.ts";
import type { Query } from "../../../data/objects.ts";
import type { CaseObject, Operation } from "../../../plan/plan.ts";
import type { Source } from "../../../util/errors.ts";
import type { Context, Late } from "../context.ts";
import type { Options } from "../options.ts";
import type { TestReader } from "../resources.ts";

export interface ObjectAction {
  source: Source;
  /** `keep` takes outputs, for the rest of the step. */
  build(context: Context, keep: (outputs: [string, Bound][]) => void): Promise<Operation[]>;
}

export type ObjectActions = Late<ObjectAction[]>;

/** What compiling an operation needs besides its fields. */
export interface Site extends TestReader {
  options: Options;
  /** It is in a `catch`. */
  mayNotRun: boolean;
  /** Gathers the objects that are written under a name that is known now. */
  manifests: JsonMap[];
  /** Gathers every object that is read. */
  objects: CaseObject[];
  /** Gathers what the step's `error` operations will ask, where that is known now. */
  absent: Query[];
}
