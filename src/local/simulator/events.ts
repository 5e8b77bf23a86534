// Writes Events as a kubelet does: in order for each object, counting repeats, and giving up on one that is refused.

import { retry } from "../../kube/retry.ts";
import { getOrInsert } from "../../util/collections.ts";
import { type Api, core } from "./api.ts";
import { type ApiObject, plainJson, timestamp } from "./objects.ts";

export interface KubeletEvent {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
  fieldPath?: string;
  /** Writes it only once, for a lasting state that each sync notices again. */
  once?: boolean;
}

interface History {
  written: Promise<void>;
  seen: Map<string, { name: string; count: number }>;
}

const timeoutMs = 30_000;

export class Events {
  readonly #histories = new Map<string, History>();
  #serial = BigInt(Date.now()) * 1_000_000n;

  constructor(private readonly api: Api) {}

  record(object: ApiObject, host: string, { once, ...note }: KubeletEvent): void {
    const { apiVersion, kind } = object;
    const { uid, name, namespace } = object.metadata;
    const history = getOrInsert(this.#histories, uid, () => ({ written: Promise.resolve(), seen: new Map() }));
    const key = JSON.stringify(note);
    const earlier = history.seen.get(key);
    if (earlier && once) return;
    const stem = name.slice(0, 200).replace(/[.-]+$/, "");
    const entry = {
      name: earlier?.name ?? `${stem}.${(this.#serial++).toString(16)}`,
      count: (earlier?.count ?? 0) + 1,
    };
    history.seen.set(key, entry);

    const { fieldPath, ...text } = note;
    const query = core("Event", entry.name, namespace ?? "default");
    const repeat = { count: entry.count, lastTimestamp: timestamp(Date.now()) };
    const event = {
      metadata: { name: entry.name },
      involvedObject: { apiVersion, kind, name, namespace, uid, fieldPath },
      ...text,
      ...repeat,
      firstTimestamp: repeat.lastTimestamp,
      source: { component: "kubelet", host },
      reportingComponent: "kubelet",
      reportingInstance: host,
    };
    const write = async (signal: AbortSignal) => {
      if (earlier && (await this.api.client.patch(query, plainJson(repeat), { signal }))) return;
      await this.api.createIfAbsent(query, event, signal);
    };
    history.written = history.written
      .then(() => retry(timeoutMs, this.api.signal, write))
      .catch((error) => {
        if (!/being terminated|namespaces ".*" not found/.test(error?.message)) this.api.logError("Event", error);
      });
  }

  forget(object: ApiObject): void {
    this.#histories.delete(object.metadata.uid);
  }
}
