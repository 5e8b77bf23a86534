// A TestStep's `faults`.
import type { JsonPath } from "../../data/json.ts";
import { controllerOf, type Fault, kindsOf } from "../../plan/faults.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { toMs } from "../common/schema-parts.ts";
import type { Decoded } from "./fields.ts";
import type { FaultFields, StepFields } from "./schema.ts";

export interface FaultPlace {
  /** The numbers of the case's steps, in order, up to this one. */
  numbers: number[];
  controllers: string[];
}

const defaultHoldMs = 2000;
const fieldsOf = {
  crash: ["at"],
  fail: ["at"],
  "lose-reply": ["at"],
  lag: ["kinds", "for"],
  hide: ["kinds"],
  rewind: ["kinds", "before", "after", "for"],
};

/** These disturb all that the controller does, in any namespace. */
export const reachesPastNamespace = (fault: Fault): boolean => ["crash", "lag", "hide", "rewind"].includes(fault.do);

export function toFaults({ fields, at }: Pick<Decoded<StepFields>, "fields" | "at">, place: FaultPlace): Fault[] {
  return (fields.faults ?? []).map((entry, i) => {
    const fault = toFault(entry, (...path) => at("faults", i, ...path), place);
    controllerOf({ ...fault, source: at("faults", i, "controller") }, place.controllers);
    const spared = kindsOf(fault).find((kind) => /^(lease|event)$/i.test(kind));
    if (spared) throw new UserError(`faults leave ${spared}s alone`, fault.source);
    return fault;
  });
}

function toFault(entry: FaultFields, at: (...path: JsonPath) => Source, { numbers }: FaultPlace): Fault {
  const { do: action, controller, kinds, ...rest } = entry;
  if (!action) throw new UserError(`a fault needs "do": one of ${Object.keys(fieldsOf).join(", ")}`, at());
  const allowed: string[] = fieldsOf[action];
  const stray = Object.keys({ ...(kinds && { kinds }), ...rest }).find((key) => !allowed.includes(key));
  if (stray) throw new UserError(`${action} has no "${stray}"; it takes ${allowed.join(", ")}`, at(stray));
  if (kinds?.length === 0) throw new UserError("kinds is empty", at("kinds"));
  const common = { controller, source: at() };
  const forMs = toMs(entry.for) ?? defaultHoldMs;
  if (forMs <= 0) throw new UserError('"for" must be longer than 0', at("for"));

  if (action === "lag" || action === "hide") {
    if (!kinds) throw new UserError(`${action} needs "kinds", whose watches it holds`, at());
    return action === "lag" ? { ...common, do: action, kinds, forMs } : { ...common, do: action, kinds };
  }
  if (action === "rewind") {
    const moment = entry.before === undefined ? "after" : "before";
    const number = entry[moment];
    if (number === undefined || (entry.before !== undefined && entry.after !== undefined))
      throw new UserError('rewind needs one of "before" and "after", with the number of a step', at());
    const step = numbers.indexOf(number);
    if (step < 0) {
      const message = `there is no step ${number} to go back to; the steps so far are ${numbers.join(", ")}`;
      throw new UserError(message, at(moment));
    }
    return { ...common, do: action, kinds, to: { step, moment }, forMs };
  }
  if (!entry.at) throw new UserError(`${action} needs "at", which chooses a write`, at());
  if (entry.at.changes?.length && entry.at.verb?.startsWith("delete"))
    throw new UserError("a delete changes no fields, so this would never fire", at("at", "changes"));
  return { ...common, do: action, at: entry.at };
}
