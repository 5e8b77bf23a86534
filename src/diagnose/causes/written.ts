// With no fault in sight: what the controller itself did to the object that a check is about.
import { formatPath, getList, getString } from "../../data/json.ts";
import { objectKey } from "../../proxy/traffic.ts";
import { listSome } from "../../util/words.ts";
import type { Activity } from "../activity.ts";
import { type Cause, type Evidence, overlap, type Subject, titleOf } from "../evidence.ts";
import { listWrites } from "./silence.ts";

export function controllersOwnWrites(evidence: Evidence): Cause[] {
  return evidence.subjects.flatMap((subject) => {
    const { name, object, problem } = subject;
    const controllers = evidence.controllers.filter(({ isProxied }) => isProxied);
    const writer = controllers.find(({ objects }) => objects.has(objectKey(name)));
    const lines = problem.isUnwanted
      ? stillThere(subject, writer)
      : object
        ? writer && wrongValue(subject, writer)
        : missing(subject, controllers, evidence);
    return lines ? { key: `written ${objectKey(name)}`, lines } : [];
  });
}

/** For an errors file, whoever made the object. */
function stillThere({ name, object, problem }: Subject, writer: Activity | undefined): string[] | undefined {
  const matched = problem.notes?.find((note) => note.startsWith("it has "))?.replace(/^it /, "");
  const created = writer?.objects.get(objectKey(name))?.created;
  if (!object || !(matched ?? created)) return undefined;
  if (matched) return [`${titleOf(name)} still ${matched}${writer ? `; ${writer.title} has not removed that` : ""}`];
  const owners = getList(object, "metadata", "ownerReferences").map(
    (owner) => `${getString(owner, "kind")} ${getString(owner, "name")}`,
  );
  const owned =
    owners.length > 0
      ? `it goes only when its owner does (${listSome(owners)})`
      : "it has no owner reference, so Kubernetes never collects it";
  return [`${titleOf(name)} still exists: ${writer?.title} created it, and never deleted it`, owned];
}

function wrongValue({ name, problem }: Subject, { title, objects }: Activity): string[] | undefined {
  const { created, writes = [] } = objects.get(objectKey(name)) ?? {};
  const [difference] = problem.differences ?? [];
  if (!difference) return undefined;
  const { expected, actual } = difference;
  const path = formatPath(difference.path);
  const isStatus = path.startsWith("status");
  const statusWrites = writes.filter(({ resource }) => resource.endsWith("/status"));
  // Kubernetes keeps the status of what the controller only created.
  if (isStatus && statusWrites.length === 0)
    return created ? undefined : [`${title} never wrote the status of ${titleOf(name)}`];
  if (actual === "(absent)") return [`${title} wrote ${titleOf(name)} without ${path}; expected ${expected}`];
  const setter = [created ?? [], writes]
    .flat()
    .findLast(({ changes }) => changes?.some((one) => overlap(one.path, path)));
  if (!setter) return undefined;
  const how = setter === created ? `created ${titleOf(name)} with ${path}` : `set ${path} of ${titleOf(name)} to`;
  return [`${title} ${how} ${actual}, and the check expects ${expected}`];
}

function missing({ name }: Subject, controllers: Activity[], evidence: Evidence): string[] | undefined {
  const deleter = controllers.find(({ objects }) => objects.get(objectKey(name))?.writes.at(-1)?.verb === "delete");
  if (deleter) return [`${deleter.title} deleted ${titleOf(name)}`];
  const [only, ...others] = controllers;
  // Kubernetes makes these, so that no controller did says nothing.
  const isDerived = /^(pods|replicasets|endpoints|endpointslices|persistentvolumeclaims|events)$/.test(name.resource);
  if (!only || isDerived || controllers.some(({ objects }) => objects.has(objectKey(name)))) return undefined;
  const failed = controllers.find(({ injected }) => injected.some((one) => objectKey(one) === objectKey(name)));
  if (failed) return [`${failed.title} did not try again to create ${titleOf(name)}`];
  const astray = controllers
    .flatMap((one) => one.writesSince(evidence.caseStartedAt))
    .find((one) => one.resource === name.resource && one.name === name.name && !evidence.isForeign(one.namespace));
  if (astray)
    return [`${only.title} wrote ${titleOf(name)} in the namespace ${astray.namespace}, not in ${name.namespace}`];
  const made = controllers
    .flatMap((one) => one.writesSince(evidence.caseStartedAt))
    .filter((write) => write.code === 201 && evidence.isOwn(write));
  const alike = made.filter(({ resource }) => resource === name.resource);
  const instead = made.length > 0 ? `; it created ${listWrites(alike.length > 0 ? alike : made)}` : "";
  return [`${others.length > 0 ? "no controller" : `${only.title} never`} tried to create ${titleOf(name)}${instead}`];
}
