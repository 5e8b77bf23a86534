// Panics, and the errors that a controller logged.
import { missingPermission } from "../../proxy/effects.ts";
import type { Activity } from "../activity.ts";
import { type Cause, type Evidence, times } from "../evidence.ts";
import { type LoggedError, placeOf } from "../log-reader.ts";
import { ruleAdvice } from "../rbac-rule.ts";

const maxText = 1000;
// Cut between words only: part of a secret value would escape masking.
const cut = (text: string) => (text.length > maxText ? `${text.slice(0, maxText).replace(/\S*$/, "")}…` : text);
// A controller retries after these, and the proxy knows whether that worked.
const isRace = /the object has been modified|because it is being terminated|StorageError: invalid object/;

export function describePanic({ title }: Activity, panic: LoggedError): Cause {
  const place = placeOf(panic);
  const line = `${title} panicked${place ? ` at ${place}` : ""}${times(panic.count)}: ${cut(panic.text)}`;
  return { key: `${title} panic ${place}`, lines: [line], quotes: panic.text };
}

export function panics({ controllers, caseStartedAt, isForeign, namespace }: Evidence): Cause[] {
  return controllers.flatMap((controller) =>
    controller.log.errors
      .filter((error) => error.isPanic && error.to >= caseStartedAt && !isForeign(error.namespace ?? namespace))
      .map((panic) => describePanic(controller, panic)),
  );
}

/** `lasting` are the errors that it logged again and again, about this namespace. Either way the latest comes first. */
export function loggedErrors(evidence: Evidence, lasting: boolean): Cause[] {
  const { controllers, namespace, stepStartedAt, now } = evidence;
  return controllers.flatMap((controller) =>
    controller.log.errors
      .filter((error) => !controller.isInjectedError(error))
      .filter(({ isPanic, text, to, from, count, line, ...error }) => {
        const isOurs = error.namespace === undefined ? line.includes(namespace) : error.namespace === namespace;
        const isGeneral = error.namespace === undefined && !evidence.isForeign(line);
        const isRefusedCache = isGeneral && /cannot (list|watch) resource/.test(text);
        if (isPanic || to < stepStartedAt || !(isOurs || isGeneral)) return false;
        if (isRace.test(text) && (controller.isProxied || count < 5)) return false;
        // With exponential backoff, an error that lasts has come back in the latter half of its life.
        return (
          lasting ===
          ((isOurs || isRefusedCache) && count > 1 && (to - from >= (now - from) / 3 || !controller.isProxied))
        );
      })
      .reverse()
      .map((error) => describeError(controller, error)),
  );
}

export function describeError({ title, rbacFile }: Activity, error: LoggedError): Cause {
  const place = placeOf(error);
  const missing = missingPermission(error.text);
  const said = `${title} logged${times(error.count)}: ${cut(error.text)}`;
  const advice = missing ? ruleAdvice(missing, /watch|reflector/i.test(error.line), rbacFile) : [];
  return { key: `log ${error.text}`, lines: [said, ...(place ? [`at ${place}`] : []), ...advice] };
}
