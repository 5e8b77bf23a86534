// `get`: what test documents have left in the cluster.

import type { AccessOverrides } from "../config/overrides.ts";
import { getList, getString, type JsonMap } from "../data/json.ts";
import { groupOf, nameOf, queryFor, uidOf } from "../data/objects.ts";
import { Clusters } from "../engine/clusters.ts";
import { managedLabel, runIdOf } from "../formats/rego/marks.ts";
import type { Client } from "../kube/client.ts";
import { type Access, loadAccess, NoKubeconfigError } from "../kube/connection/kubeconfig.ts";
import { inUndeprecatedVersions } from "../kube/deprecation.ts";
import { hasStatus } from "../kube/errors.ts";
import { retry } from "../kube/retry.ts";
import type { Warn } from "../util/errors.ts";
import { messageOf, UserError } from "../util/errors.ts";
import type { Printer } from "../util/printer.ts";
import { alignColumns } from "../util/printer.ts";
import { Semaphore } from "../util/semaphore.ts";
import { sharedController } from "../util/time.ts";
import { listSome } from "../util/words.ts";

const answerMs = 30_000;
const listsAtOnce = 8;

type Options = AccessOverrides & { local?: boolean };

export async function listManaged(what: "objects" | "tests", options: Options, printer: Printer): Promise<void> {
  const clusters = new Clusters(await accessFor(options), { onWarning: printer.warn });
  try {
    const { signal } = sharedController();
    await clusters.check(signal);
    const objects = await managedObjects(clusters.own.client, signal, printer.warn);
    const rowsOf = what === "objects" ? objectRows : testRows;
    if (objects.length > 0) printer.print(alignColumns(rowsOf(objects), "   "));
  } finally {
    clusters.close();
  }
}

async function accessFor(options: Options): Promise<Access> {
  let lack: unknown = new UserError("no local cluster is kept; start one with: seatrial cluster up");
  try {
    if (!options.local) return loadAccess(options);
  } catch (error) {
    if (!(error instanceof NoKubeconfigError)) throw error;
    lack = error;
  }
  const kept = await (await import("../local/kept.ts")).findKeptCluster();
  if (!kept) throw lack;
  return loadAccess({ kubeconfig: kept.kubeconfig });
}

async function managedObjects(client: Client, signal: AbortSignal, warn: Warn): Promise<JsonMap[]> {
  const kinds = await retry(answerMs, signal, (bounded) => client.discovery.allResources(bounded));
  const slots = new Semaphore(listsAtOnce);
  const forbidden: string[] = [];
  const list = async ({ apiVersion, kind, plural }: (typeof kinds)[number]) => {
    const query = { apiVersion, kind, labels: managedLabel };
    try {
      return (await slots.hold(() => retry(answerMs, signal, (bounded) => client.list(query, bounded)))).objects;
    } catch (error) {
      if (!hasStatus(error, 403)) throw new UserError(`cannot list ${plural}: ${messageOf(error)}`);
      forbidden.push(plural);
      return [];
    }
  };
  // ComponentStatus is deprecated, and stores nothing.
  const listable = kinds.filter(({ kind, verbs }) => verbs.includes("list") && kind !== "ComponentStatus");
  const lists = await Promise.all((await inUndeprecatedVersions(client, listable, signal)).map(list));
  if (forbidden.length > 0) warn(`this user may not list ${listSome(forbidden.sort())}`);
  // Two groups may serve the same objects.
  return [...new Map(lists.flat().map((object) => [uidOf(object), object])).values()];
}

/** What a controller made may have the label and not the annotation. Its owner then has it. */
function runIdsOf(objects: JsonMap[]): string[] {
  const byUid = new Map(objects.map((object) => [uidOf(object), object]));
  return objects.map((object) => {
    const line = new Set([object]);
    for (const member of line) {
      const id = runIdOf(member);
      if (id) return id;
      for (const owner of getList(member, "metadata", "ownerReferences"))
        line.add(byUid.get(getString(owner, "uid")) ?? object);
    }
    return "";
  });
}

const createdAt = (object: JsonMap) => Date.parse(getString(object, "metadata", "creationTimestamp") ?? "");

function ageSince(time: number): string {
  const seconds = Math.max(Math.floor((Date.now() - time) / 1000), 0);
  const [size, unit] = (
    [
      [86_400, "d"],
      [3600, "h"],
      [60, "m"],
    ] as const
  ).find(([one]) => seconds >= 2 * one) ?? [1, "s"];
  return `${Math.floor(seconds / size)}${unit}`;
}

function objectRows(objects: JsonMap[]): string[][] {
  const ids = runIdsOf(objects);
  const rows = objects.map((object, i) => {
    const { apiVersion, kind, namespace = "" } = queryFor(object);
    const type = [kind.toLowerCase(), groupOf(apiVersion)].filter(Boolean).join(".");
    return [namespace, `${type}/${nameOf(object)}`, ids[i] ?? "", ageSince(createdAt(object))];
  });
  return [["NAMESPACE", "NAME", "RUN ID", "AGE"], ...rows];
}

function testRows(objects: JsonMap[]): string[][] {
  const ids = runIdsOf(objects);
  const runs = new Map<string, { size: number; since: number }>();
  for (const [i, object] of objects.entries()) {
    const { size = 0, since = Infinity } = runs.get(ids[i] ?? "") ?? {};
    runs.set(ids[i] ?? "", { size: size + 1, since: Math.min(since, createdAt(object)) });
  }
  const rows = [...runs].map(([id, { size, since }]) => [id || "<none>", String(size), ageSince(since)]);
  return [["RUN ID", "OBJECTS", "AGE"], ...rows];
}
