// Whether an object is still the one that was there when its step began.
import { formatQuery, isTerminating, type Query, uidOf } from "../data/objects.ts";
import type { ObjectCheck } from "../plan/checks.ts";
import type { Runtime } from "../plan/runtime.ts";
import { type Source, UserError } from "../util/errors.ts";

export interface IdentityCheck {
  /** Must run before the step writes. */
  begin(runtime: Runtime): Promise<void>;
  check: ObjectCheck;
}

export function identityCheck(wanted: "survives" | "replaced", query: Query, source: Source): IdentityCheck {
  const name = formatQuery(query);
  let uid: string | undefined;
  let deleter = (): string | undefined => undefined;
  const begin = async (runtime: Runtime) => {
    const [object] = await runtime.read(query);
    if (!object) throw new UserError(`${name} did not exist when the step began`, source);
    uid = uidOf(object);
    deleter = () => runtime.controllers()?.deleterOf(query);
  };
  const survives: Pick<ObjectCheck, "judge" | "explain" | "isAbsence"> = {
    isAbsence: true,
    judge: ([view]) => (view?.objects.some((one) => uidOf(one) === uid && !isTerminating(one)) ? "holds" : "failed"),
    explain([view]) {
      const [object] = view?.objects ?? [];
      const fate = !object ? "was deleted" : uidOf(object) === uid ? "is being deleted" : "was deleted and made again";
      const who = deleter();
      return [{ message: `${name} must survive, and ${fate}`, source, notes: who ? [`${who} deleted it`] : [] }];
    },
  };
  const replaced: typeof survives = {
    judge: ([view]) => (view?.objects.some((one) => uidOf(one) !== uid) ? "holds" : "pending"),
    explain([view]) {
      const fate = view?.objects.length ? "is still the same object" : "was deleted but not made again";
      return [{ message: `${name} must be replaced, and ${fate}`, source }];
    },
  };
  return { begin, check: { type: "objects", source, queries: [query], ...{ survives, replaced }[wanted] } };
}
