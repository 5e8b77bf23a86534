// A request that the server refused, and that nothing overcame.
import { missingPermission } from "../../proxy/effects.ts";
import { isHousekeeping, objectKey } from "../../proxy/traffic.ts";
import type { Activity, Refusal } from "../activity.ts";
import { type Cause, type Evidence, failingPaths, overlap, times, titleOf } from "../evidence.ts";
import { ruleAdvice } from "../rbac-rule.ts";

export function refusedRequests(evidence: Evidence): Cause[] {
  const isAboutSubject = ({ request }: Refusal) =>
    Number(
      evidence.subjects.some(
        ({ name }) => objectKey({ ...request, name: name.name && request.name }) === objectKey(name),
      ),
    );
  return evidence.controllers.flatMap((controller) =>
    [...controller.refusals.values()]
      .filter((refusal) => mayBeCause(refusal, controller, evidence))
      .sort((a, b) => isAboutSubject(b) - isAboutSubject(a) || a.from - b.from)
      .map((refusal) => describeRefusal(controller, refusal)),
  );
}

function mayBeCause({ request, count, from }: Refusal, controller: Activity, evidence: Evidence): boolean {
  const { code, verb, message = "" } = request;
  const { subjects, now, caseStartedAt } = evidence;
  const isWaiting = evidence.problems.length === 0;
  const isSubject = subjects.filter(({ name }) => objectKey(name) === objectKey(request));
  if (isWaiting && now - from < 1000) return false;
  // A controller may give up on its first list, long before the case.
  if (request.isInformer || (verb === "list" && !request.namespace)) return code === 403;
  if (request.from < caseStartedAt || evidence.isForeign(request.namespace, request.name)) return false;
  if (isHousekeeping(request)) return subjects.some(({ name }) => name.resource === request.resource);
  if (/because it is being terminated/.test(message)) return false;
  // Most controllers take these answers as news. They count where the controller itself keeps logging them.
  const complains = controller.log.errors.some(
    ({ text, count, to }) => count > 1 && to >= request.from - 1000 && text.includes(message),
  );
  if (code === 404) return complains || (request.resource.includes("/") && isSubject.some(({ object }) => object));
  if (request.reason === "AlreadyExists") return complains || isSubject.some(({ problem }) => problem.differences);
  // Over a WebSocket, an exec is a get.
  if (code !== 409) return verb !== "get" || code === 403 || request.resource === "pods/exec";
  // One conflict is enough if the write that was lost held what the check waits for.
  const wouldHaveHelped = isSubject.some(({ problem }) =>
    failingPaths(problem).some((path) => request.ignored?.some((field) => overlap(field.path, path))),
  );
  return (
    now - from >= 1000 && (wouldHaveHelped || (count >= 3 && now - request.from < 2 * (request.from - from) + 1000))
  );
}

export function describeRefusal({ title, rbacFile }: Activity, { request, count }: Refusal): Cause {
  const { verb, resource, namespace, message = "", code, isInformer = false } = request;
  const missing = missingPermission(message);
  const [, subresource] = resource.split("/");
  const target = `${subresource ? `the ${subresource} of ` : ""}${titleOf(request)}`;
  if (missing) {
    const where = isInformer ? (namespace ? ` in ${namespace}` : " in all namespaces") : "";
    const what = `${missing.verb} ${missing.resource}${missing.group && `.${missing.group}`}${where}`;
    const effect = isInformer
      ? `its cache cannot ${verb === "list" ? "fill" : "follow changes"}`
      : `it tried to ${verb} ${target}`;
    return {
      key: `${title} ${what}`,
      lines: [
        `${title} is forbidden to ${what}; ${effect}${times(count)}`,
        ...ruleAdvice(missing, isInformer, rbacFile),
      ],
      quotes: `cannot ${missing.verb} resource "${missing.resource}"`,
    };
  }
  return {
    key: `${title} ${verb} ${target} ${code}`,
    lines: [`the server refused to let ${title} ${verb} ${target}${times(count)}: ${message}`, ...adviceFor(request)],
    quotes: message,
  };
}

function adviceFor({ code, resource, reason, message = "" }: Refusal["request"]): string[] {
  if (code === 404 && resource.endsWith("/status"))
    return ["the object exists, so its CRD lacks the status subresource: // +kubebuilder:subresource:status"];
  if (reason === "AlreadyExists") return ["it creates the object again, and never updates it"];
  if (code === 409 && /has been modified/.test(message))
    return ["it writes from an outdated copy, and no retry got through"];
  if (/cannot set blockOwnerDeletion/.test(message))
    return ["it needs the right to update the owner's finalizers subresource"];
  return [];
}
