// Each pod's way back to whoever follows the Job: a ConfigMap of progress, and at the end its record in more of them.
// A pod's log would not do, since it is rotated and goes with the pod. These go with the Job.
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { getString, type JsonMap } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus, parseOrNull } from "../../kube/errors.ts";
import { retry } from "../../kube/retry.ts";
import { UserError } from "../../util/errors.ts";
import { inParts } from "../pod.ts";
import type { Progress } from "../progress.ts";

/** One pod's try at a shard. */
export interface Attempt {
  pod: string;
  /** From 1. */
  shard: number;
  /** The id of its run, which labels the namespaces that it makes. */
  run?: string;
  progress?: Progress;
  /** Its run came to its end, and so has cleaned up as the suite says. */
  hasVerdict?: boolean;
  /** Once all of it has been handed in. */
  record?: { parts: number; sha256: string };
}

export interface JobIdentity {
  name: string;
  namespace: string;
  uid: string;
}

const attemptLabel = "seatrial/attempt-of";
const partBytes = 768 * 1024;
const maxParts = 128;
const requestMs = 45_000;

const configMap = (namespace: string, name?: string): Query => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  namespace,
  name,
});
const partName = (pod: string, index: number) => `${pod}-record-${index}`;
const sha256 = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

export const attemptsQuery = ({ namespace, uid }: JobIdentity): Query => ({
  ...configMap(namespace),
  labels: { [attemptLabel]: uid },
});

export function attemptIn(object: JsonMap): Attempt | undefined {
  const attempt = parseOrNull(getString(object, "data", "attempt") ?? "");
  return getString(attempt, "pod") ? (attempt as unknown as Attempt) : undefined;
}

function ownedConfigMap({ name: job, namespace, uid }: JobIdentity, name: string, labels: JsonMap, rest: JsonMap) {
  const ownerReferences = [{ apiVersion: "batch/v1", kind: "Job", name: job, uid }];
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace, labels, ownerReferences }, ...rest };
}

export function postAttempt(client: Client, job: JobIdentity, attempt: Attempt): Promise<void> {
  const query = configMap(job.namespace, attempt.pod);
  const data = { attempt: JSON.stringify(attempt) };
  return retry(requestMs, undefined, async (signal) => {
    if (await client.patch(query, { data }, { signal })) return;
    await client.create(query, ownedConfigMap(job, attempt.pod, { [attemptLabel]: job.uid }, { data }), signal);
  });
}

export async function postRecord(
  client: Client,
  job: JobIdentity,
  pod: string,
  file: string,
): Promise<Attempt["record"]> {
  const bytes = await pipeline(createReadStream(file), createGzip(), buffer);
  const parts = inParts(bytes, partBytes);
  if (parts.length > maxParts) {
    const limit = `${(maxParts * partBytes) / 2 ** 20} MiB`;
    throw new UserError(`its record packs to more than ${limit}; use more shards, or have its commands print less`);
  }
  for (const [i, part] of parts.entries()) {
    const body = ownedConfigMap(job, partName(pod, i), {}, { binaryData: { part: part.toString("base64") } });
    await createOnce(client, configMap(job.namespace), body);
  }
  return { parts: parts.length, sha256: sha256(bytes) };
}

/** For an object whose name nobody else uses, so that if it exists, an earlier try has made it. */
export function createOnce(client: Client, query: Query, body: JsonMap, parent?: AbortSignal) {
  return retry(requestMs, parent, (signal) =>
    client.create(query, body, signal).catch((error) => {
      if (!hasStatus(error, 409) || error.reason !== "AlreadyExists") throw error;
      return client.peek(query, signal);
    }),
  );
}

export async function fetchRecord(client: Client, job: JobIdentity, { pod, record }: Attempt, file: string) {
  const parts: Buffer[] = [];
  for (let i = 0; i < Math.min(record?.parts ?? 0, maxParts); i++) {
    const query = configMap(job.namespace, partName(pod, i));
    const part = await retry(requestMs, undefined, (signal) => client.get(query, signal));
    if (!part) throw new UserError(`the ConfigMap ${query.name} is gone`);
    parts.push(Buffer.from(getString(part, "binaryData", "part") ?? "", "base64"));
  }
  if (sha256(Buffer.concat(parts)) !== record?.sha256) throw new UserError("its checksum is wrong");
  mkdirSync(dirname(file), { recursive: true });
  await pipeline(Readable.from(parts), createGunzip(), createWriteStream(file));
}
