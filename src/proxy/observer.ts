// Reads the requests and answers that pass through the proxy. It changes none of them.

import type { IncomingHttpHeaders } from "node:http";
import { StringDecoder } from "node:string_decoder";
import { getKey, getList, getPath, getString, isMap, type Json, type JsonMap } from "../data/json.ts";
import { groupOf, isTerminating, kindOf, nameOf, versionOf } from "../data/objects.ts";
import { warningsOf } from "../kube/connection/reply-headers.ts";
import { ApiError, parseOrNull } from "../kube/errors.ts";
import { now } from "../util/clock.ts";
import { attemptedChanges, blockedOwners, changesOf, ignoredFields, isSecrets, ownChanges } from "./effects.ts";
import { ObjectCache } from "./object-cache.ts";
import { isConnection, isListFromCache, isRead, isWrite, type RequestInfo } from "./request-info.ts";
import { type Delivery, objectKey, type RequestSpan, type SeenRequest, type TrafficListener } from "./traffic.ts";

/** Follows one request's answer. */
export interface Tap {
  onHeaders(status: number, headers: IncomingHttpHeaders): void;
  onData(chunk: Buffer): void;
  /** `error` says why there was no answer. */
  onEnd(error?: string): void;
  /** How a write would be told if it got this answer, or nothing for a refusal. It tells nobody. */
  judge(status: number, stored: Json): SeenRequest | undefined;
  /** Comes before the answer of a request that a fault strikes. */
  markInjected(): void;
}

// A longer answer is passed on unread.
const maxReadBytes = 16 * 2 ** 20;
const deliveryTypes: Record<string, Delivery["type"]> = { ADDED: "created", MODIFIED: "changed", DELETED: "deleted" };

interface Answer {
  code: number;
  notes: string[];
  text: string;
  isInjected?: boolean;
}

export class TrafficObserver {
  readonly #cache = new ObjectCache();
  /** By group and plural. */
  readonly #kinds = new Map<string, string>();
  /** By group and kind. */
  readonly #plurals = new Map<string, string>();

  constructor(private readonly listeners: TrafficListener[]) {}

  /** Gives the function to call when the request has ended. */
  time(info: RequestInfo): () => void {
    const { verb, group, resource, namespace, name } = info;
    const span: RequestSpan = { verb, group, resource, namespace, name, from: now() };
    if (verb !== "watch" && !isConnection(info)) for (const one of this.listeners) one.onSent?.(span);
    return () => {
      span.to = now();
    };
  }

  /** `body` is the request's, if it is JSON. */
  tap(info: RequestInfo, body?: Buffer): Tap {
    const from = now();
    const before = isWrite(info) ? this.#cache.get(objectKey(info)) : undefined;
    const decoder = new StringDecoder();
    const answer: Answer = { code: 0, notes: [], text: "" };
    let isWanted = false;
    const parseBody = () => (body && !isRead(info) ? parseOrNull(body.toString()) : null);
    return {
      judge: (code, stored) =>
        code >= 400
          ? undefined
          : this.#seen(info, from, { ...answer, code }, this.#effectOf(info, code, stored, parseBody(), before)),
      markInjected: () => {
        answer.isInjected = true;
      },
      onHeaders: (code, headers) => {
        if (code === 200 && isListFromCache(info)) for (const one of this.listeners) one.onListFromCache?.();
        Object.assign(answer, { code, notes: warningsOf(headers) });
        isWanted = code >= 400 || (/json/.test(headers["content-type"] ?? "") && info.subresource !== "proxy");
        if (code !== 401 && code !== 403) for (const one of this.listeners) one.onAllowed?.(info);
        if (info.verb !== "watch" || code !== 200) return;
        const selectors = ["labelSelector", "fieldSelector"].flatMap((name) => info.parameters.get(name) || []);
        const { group, resource, namespace } = info;
        const selector = selectors.join(",") || undefined;
        const version = info.parameters.get("resourceVersion") ?? undefined;
        for (const one of this.listeners) one.onWatch?.({ group, resource, namespace, selector }, version);
        if (answer.notes.length > 0) this.#tell(info, from, answer, {});
      },
      onData: (chunk) => {
        if (!isWanted) return;
        const text = decoder.write(chunk);
        answer.text += text;
        if (info.verb === "watch" && answer.code === 200 && text.includes("\n")) {
          const lines = answer.text.split("\n");
          answer.text = lines.pop() ?? "";
          for (const line of lines) this.#onWatchEvent(info, line);
        }
        if (answer.text.length > maxReadBytes) [answer.text, isWanted] = ["", false];
      },
      onEnd: (error) => {
        const { code, text } = answer;
        if (info.verb === "watch" && code === 200) return;
        const sent = parseBody();
        if (isMap(sent)) this.#learnSecret(info, sent);
        if (code === 0) this.#tell(info, from, answer, { message: error, name: info.name ?? nameOf(sent) });
        else if (code >= 400) this.#onRefusal(info, from, answer, sent, before);
        else if (isWrite(info)) this.#onWrite(info, from, answer, sent, before);
        else {
          if (isRead(info) && text !== "" && (!info.subresource || info.subresource === "status"))
            this.#onRead(info, text);
          if (answer.notes.length > 0) this.#tell(info, from, answer, {});
        }
      },
    };
  }

  #onRead(info: RequestInfo, text: string): void {
    const value = parseOrNull(text);
    const objects = (info.verb === "list" ? getList(value, "items") : [value]).filter(isMap);
    const kind = info.verb === "list" ? kindOf(value).replace(/List$/, "") : kindOf(value);
    if (this.#isWhole(info, kind)) for (const one of objects) this.#keep(info, one, text.length / objects.length);
  }

  #onWatchEvent(info: RequestInfo, line: string): void {
    const event = parseOrNull(line);
    const [type, object] = [deliveryTypes[getString(event, "type") ?? ""], getKey(event, "object")];
    if (!type || !isMap(object)) return;
    const name = { group: info.group, resource: info.resource, ...placeOf(object) };
    const isWhole = this.#isWhole(info, kindOf(object));
    const before = isWhole && type === "changed" ? this.#cache.get(objectKey(name)) : undefined;
    const changesIn = (part: (one: JsonMap) => JsonMap) => before && changesOf(info, part(before), part(object));
    const changes = changesIn((one) => ({ ...one, status: null }));
    const statusChanges = changesIn(({ status = null }) => ({ status }));
    if (type === "deleted") this.#cache.delete(objectKey(name));
    else if (isWhole) this.#keep(info, object, line.length);
    const delivery = { ...name, at: now(), type, kind: this.#kindOf(info), version: versionOf(object) };
    for (const one of this.listeners) one.onDelivery?.({ ...delivery, changes, statusChanges });
  }

  #onRefusal(info: RequestInfo, from: number, answer: Answer, sent: Json, before?: JsonMap): void {
    const { message, reason, objectName } = new ApiError(answer.code, answer.text);
    // Asking whether something exists is not being refused.
    if (info.verb === "get" && answer.code === 404 && objectName) return;
    const name = info.name ?? (nameOf(sent) || objectName);
    const isInformer = info.verb === "watch" || (info.verb === "list" && info.parameters.has("resourceVersion"));
    const ignored = before && sent && attemptedChanges(info, sent, before);
    this.#tell(info, from, answer, { name, message, reason, isInformer, ...(ignored && { ignored }) });
  }

  #onWrite(info: RequestInfo, from: number, answer: Answer, sent: Json, before?: JsonMap): void {
    const stored = parseOrNull(answer.text);
    const effect = this.#effectOf(info, answer.code, stored, sent, before);
    if (!this.#isStored(info, stored)) return void this.#tell(info, from, answer, effect);
    const isNew = answer.code === 201;
    this.#learnSecret(info, stored);
    const ignored = ignoredFields(info, sent, stored, answer.notes);
    this.#noteImpliedRights(info, isNew, isNew ? undefined : before, stored);
    this.#keep(info, stored, answer.text.length);
    for (const one of this.listeners) one.onStored?.(stored, isNew);
    this.#tell(info, from, answer, { ...effect, ...(ignored.length > 0 && { ignored }) });
  }

  /** Whether the answer to a write is the object as it now is. */
  #isStored(info: RequestInfo, answer: Json): answer is JsonMap {
    const isObject = !info.subresource || info.subresource === "status";
    return !info.verb.startsWith("delete") && isMap(answer) && isObject && this.#isWhole(info, kindOf(answer));
  }

  #effectOf(info: RequestInfo, code: number, stored: Json, sent: Json, before?: JsonMap): Partial<SeenRequest> {
    const version = versionOf(stored);
    if (!this.#isStored(info, stored)) return { isEffective: true, version };
    const isNew = code === 201;
    // An update names the version that it started from, so it shows by itself whether it changed anything.
    const isSameVersion = [sent, before ?? null].some((one) => versionOf(one) === (versionOf(stored) ?? ""));
    // One that removes the last finalizer is answered with the old version.
    const isUnchanged = isSameVersion && !(isTerminating(stored) && !getPath(sent, "metadata", "finalizers", 0));
    const changes = isUnchanged
      ? []
      : isNew || before
        ? changesOf(info, isNew ? undefined : before, stored)
        : undefined;
    const own = changes && (isNew ? changes : ownChanges(info, sent, changes));
    return { name: nameOf(stored), changes: own, isEffective: !isUnchanged, version };
  }

  #noteImpliedRights(info: RequestInfo, isNew: boolean, before: JsonMap | undefined, stored: JsonMap): void {
    const implied = blockedOwners(before, stored).flatMap((owner) => {
      const group = groupOf(getString(owner, "apiVersion") ?? "");
      const plural = this.#plurals.get(`${group}/${kindOf(owner)}`);
      return plural ? { verb: "update", group, resource: `${plural}/finalizers`, namespace: info.namespace } : [];
    });
    if (isNew && info.verb !== "create") implied.push({ ...info, verb: "create", namespace: info.namespace });
    for (const permission of implied) for (const one of this.listeners) one.onAllowed?.(permission);
  }

  /** False for a table or bare metadata. Notes the kind of anything else. */
  #isWhole({ group, plural }: RequestInfo, kind: string): boolean {
    if (kind === "" || /^(PartialObjectMetadata|Table|Status)$/.test(kind)) return false;
    this.#kinds.set(`${group}/${plural}`, kind);
    this.#plurals.set(`${group}/${kind}`, plural);
    return true;
  }

  #kindOf({ group, plural, kind }: RequestInfo): string | undefined {
    return kind ?? this.#kinds.get(`${group}/${plural}`);
  }

  #keep(info: RequestInfo, object: JsonMap, bytes: number): void {
    this.#cache.set(objectKey({ ...info, ...placeOf(object) }), object, bytes);
  }

  #learnSecret(info: RequestInfo, object: JsonMap): void {
    if (!isSecrets(info)) return;
    for (const one of this.listeners) one.onSecret?.({ ...object, apiVersion: "v1", kind: "Secret" });
  }

  #seen(info: RequestInfo, from: number, { code, notes, isInjected }: Answer, more: Partial<SeenRequest>): SeenRequest {
    const { verb, group, resource, namespace, name } = info;
    const request = { verb, group, resource, namespace, name, kind: this.#kindOf(info), from, code, ...more };
    return { ...request, ...(notes.length > 0 && { notes }), ...(isInjected && { isInjected }) };
  }

  #tell(info: RequestInfo, from: number, answer: Answer, more: Partial<SeenRequest>): void {
    const request = this.#seen(info, from, answer, more);
    for (const one of this.listeners) one.onRequest?.(request);
  }
}

const placeOf = (object: JsonMap) => ({ namespace: getString(object, "metadata", "namespace"), name: nameOf(object) });
