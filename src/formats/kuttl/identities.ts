// A TestAssert's `survives` and `replaced`.
import { type IdentityCheck, identityCheck } from "../../checks/identity.ts";
import type { Operation } from "../../plan/plan.ts";
import type { Runtime } from "../../plan/runtime.ts";
import type { Decoded } from "./fields.ts";
import type { AssertFields } from "./schema.ts";

export function toIdentityChecks(testAsserts: Decoded<AssertFields>[], namespace: string): IdentityCheck[] {
  return testAsserts.flatMap(({ fields, at }) =>
    (["survives", "replaced"] as const).flatMap((wanted) =>
      (fields[wanted] ?? []).map((query, i) =>
        identityCheck(wanted, { ...query, name: query.name.replaceAll("$NAMESPACE", namespace) }, at(wanted, i)),
      ),
    ),
  );
}

/** Notes which objects are there, before the step writes. */
export function toBeginning(checks: IdentityCheck[], timeoutMs: number): Operation[] {
  const build = async (runtime: Runtime) => {
    await Promise.all(checks.map(({ begin }) => begin(runtime)));
    return [];
  };
  return checks.length > 0 ? [{ type: "deferred", build, timeoutMs, onFailure: "stop" }] : [];
}
