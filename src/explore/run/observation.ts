import type { Json, JsonMap } from "../../data/json.ts";
import { getKey, getList, getString, isMap } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import { conditionOf, formatObject, isBuiltIn, kindOf, labelsOf, nameOf, queryFor, uidOf } from "../../data/objects.ts";
import { madeUpNamesIn } from "../../engine/namespace-names.ts";
import { isConnection, isRead } from "../../proxy/request-info.ts";
import { isHousekeeping, leaderAnnotation, type SeenRequest } from "../../proxy/traffic.ts";
import { now } from "../../util/clock.ts";
import { compare, groupBy } from "../../util/collections.ts";
import type { Fields } from "../state/fields.ts";
import { fieldsOf, normalizeText } from "../state/fields.ts";
import type { ClusterState, ControllerWrite, ObjectState, Script, StepOutcome } from "../state/outcome.ts";
import type { ChangeListener, Tracker } from "./tracker.ts";

// Follows one run of a workload: its objects, the controllers' writes to them, and when they last changed.

interface Tracked {
  object: JsonMap;
  fields: Fields;
  /** In this step. */
  changes: number;
  changedAt: number;
  fieldChanges: Map<string, number>;
}

// A field that changes more often than this in one step is a heartbeat, and does not keep a step from resting.
const maxFieldChanges = 6;
// Enough for a loop to be recognised as one.
const maxObjectChanges = 60;
const burstMs = 200;
// A request this long after a change is taken to be from a later pass.
const passMs = 500;
const maxWritesKept = 1000;
const lastingRefusal = 3;
const troubled =
  /error|fail|invalid|refus|reject|unsupported|not supported|not allowed|cannot|can't|immutable|unable|not found|degraded/i;

const idOf = (kind: string, namespace = "", name = "") => `${kind}/${namespace}/${name}`;
const namespaceOf = (object: JsonMap) => getString(object, "metadata", "namespace");
const idOfObject = (object: JsonMap) => idOf(kindOf(object), namespaceOf(object), nameOf(object));

export class Observation implements ChangeListener {
  lastChangeAt = now();
  /** The same moment, by `clock`. */
  #lastChangeTick = 0;
  readonly #objects = new Map<string, Tracked>();
  /** Of objects that were in the namespace before the run. */
  readonly #earlier: Set<string | undefined>;
  readonly #startedAt = Date.now();
  /** What the workload and the controllers wrote, and what the controllers created. */
  readonly #inputs = new Set<string>();
  readonly #resourceNames = new Set<string>();
  readonly #written = new Set<string>();
  readonly #created = new Set<string>();
  /** The start of each name that the server made up. */
  readonly #generatedNames = new Map<string, string>();
  #step = newStep({ name: "", deletes: [], applies: [] }, new Set());

  /** If it `isAlone`, whatever the controllers write is this run's doing. */
  constructor(
    readonly namespace: string,
    private readonly tracker: Tracker,
    private readonly isAlone: boolean,
    private readonly clock: () => number,
  ) {
    this.#earlier = new Set(tracker.list(namespace).map(uidOf));
  }

  /** All that the run has brought into being, and that is still there. */
  get leftovers(): JsonMap[] {
    return [...this.#objects.values()].map(({ object }) => object).filter((object) => this.#isNew(object));
  }

  /** The custom resources that no other object owns. */
  get resources(): JsonMap[] {
    const isTop = (object: JsonMap) => getList(object, "metadata", "ownerReferences").length === 0;
    return this.leftovers.filter((object) => !isBuiltIn(queryFor(object).apiVersion) && isTop(object));
  }

  /** Since the last change: by `clock`, unless a later pass of the controller shows that the run is in no queue. */
  get silenceMs(): number {
    const hasHadItsTurn = (this.#step.requests.at(-1)?.request.from ?? 0) > this.lastChangeAt + passMs;
    return hasHadItsTurn ? now() - this.lastChangeAt : this.clock() - this.#lastChangeTick;
  }

  /** The step has written a custom resource, and no controller has sent anything since. */
  get isUnanswered(): boolean {
    const { script, requests } = this.#step;
    return requests.length === 0 && script.applies.some((object) => !isBuiltIn(queryFor(object).apiVersion));
  }

  get script(): Script {
    return this.#step.script;
  }

  beginStep(name: string): void {
    const present = new Set([...this.#objects.values()].map(({ object }) => uidOf(object)));
    this.#step = newStep({ name, deletes: [], applies: [] }, present);
    this.restartClock();
    for (const one of this.#objects.values()) Object.assign(one, { changes: 0, fieldChanges: new Map() });
  }

  /** Before the workload writes it. */
  noteInput({ apiVersion, kind, name, namespace }: Query): void {
    if (name && !isBuiltIn(apiVersion)) this.#resourceNames.add(name);
    // It is not known here whether the kind has namespaces.
    for (const place of [namespace ?? this.namespace, ""]) this.#inputs.add(idOf(kind, place, name));
  }

  noteFault(text: string): void {
    this.#step.faults.push({ ms: now() - this.#step.startedAt, text: normalizeText(text, this.namespace) });
  }

  /** A silence that ends here was our own doing. */
  restartClock(): void {
    this.lastChangeAt = now();
    this.#lastChangeTick = this.clock();
  }

  owns({ namespace, name = "" }: { namespace?: string; name?: string }): boolean {
    if (namespace === this.namespace) return true;
    const others = madeUpNamesIn(`${namespace} ${name}`);
    return others.length > 0 ? others.includes(this.namespace) : this.isAlone;
  }

  onRequest(controller: string, request: SeenRequest): void {
    if (isRead(request) || !this.owns(request) || isConnection(request) || request.resource.endsWith("/token")) return;
    if (request.resource === "events") this.#noteEvent(request);
    if (isHousekeeping(request) || isLeaderLock(request)) return;
    const step = this.#step;
    const id = idOf(request.kind ?? "", request.namespace, request.name);
    const refusalId = `${id} ${request.resource}`;
    if (step.requests.length < maxWritesKept) step.requests.push({ controller, request });
    if ([400, 403, 422].includes(request.code)) {
      step.refusals.set(refusalId, { controller, request, count: (step.refusals.get(refusalId)?.count ?? 0) + 1 });
    } else if (request.code < 300 || request.isEffective) {
      step.refusals.delete(refusalId);
      if (request.verb === "create" || request.code === 201) this.#created.add(id);
      if (this.#written.has(id)) return;
      this.#written.add(id);
      // Its event may have come before the answer did.
      const known = this.#objects.has(id)
        ? undefined
        : this.tracker.list(request.namespace ?? "").find((one) => idOfObject(one) === id);
      if (known) this.onChange(known);
    }
  }

  onChange(object: JsonMap): void {
    const id = idOfObject(object);
    if (!this.#objects.has(id) && !this.#isMember(object, id)) return;
    const before = this.#objects.get(id);
    const fields = fieldsOf(isDerivedPod(object) ? onlyTerminating(object) : object, this.namespace);
    const { changes = 0, changedAt = 0, fieldChanges = new Map<string, number>() } = before ?? {};
    const changed = [...new Set([...fields.keys(), ...(before?.fields.keys() ?? [])])].filter(
      (path) => fields.get(path)?.text !== before?.fields.get(path)?.text,
    );
    for (const path of changed) fieldChanges.set(path, (fieldChanges.get(path) ?? 0) + 1);
    this.#objects.set(id, { object, fields, changes: changes + 1, changedAt: now(), fieldChanges });
    const start = generatedStartOf(object);
    if (start) this.#generatedNames.set(id, start);
    const isKubernetesAtWork = isBuiltIn(queryFor(object).apiVersion) && object.status !== undefined;
    const isBusy = changes < maxObjectChanges && (isKubernetesAtWork || now() - changedAt < burstMs);
    if (!before || isBusy || changed.some((path) => (fieldChanges.get(path) ?? 0) <= maxFieldChanges))
      this.#noteChange();
  }

  onDelete(object: JsonMap): void {
    const id = idOfObject(object);
    if (!this.#objects.delete(id)) return;
    const key = this.#keyOf(kindOf(object), namespaceOf(object), nameOf(object));
    if (this.#step.present.has(uidOf(object))) this.#step.deleted.add(key);
    // Kubernetes may replace a new pod by itself, as a rollout goes on.
    else if (!isDerivedPod(object)) this.#step.shortLived.add(key);
    this.#noteChange();
  }

  /** `logged` is what the controllers' logs say of this run. */
  outcome(logged: string[]): StepOutcome {
    const { script, deleted, requests, refusals, faults, warnings, startedAt, longestGapMs } = this.#step;
    const snapshot = this.#snapshot();
    const madeTwice = [...this.#step.shortLived].filter((key) => snapshot.has(key));
    const toWrite = (one: Requested) => this.#toWrite(one, startedAt);
    const shown = [...warnings, ...this.resources.flatMap(({ status = null }) => troubleIn(status))];
    const plain = (texts: string[]) => [...new Set(texts.map((text) => normalizeText(text, this.namespace)))];
    return {
      ...{ script, longestGapMs, faults: [...faults], deleted: new Set([...deleted, ...madeTwice]), problems: [] },
      snapshot,
      writes: requests.map(toWrite),
      refusals: [...refusals.values()].filter(({ count }) => count >= lastingRefusal).map(toWrite),
      complaints: { shown: plain(shown), logged: plain(logged) },
      durationMs: this.lastChangeAt - startedAt,
    };
  }

  #noteChange(): void {
    const step = this.#step;
    // Before the first change, the time is the workload's own.
    if (step.hasChanged) step.longestGapMs = Math.max(step.longestGapMs, this.clock() - this.#lastChangeTick);
    step.hasChanged = true;
    this.restartClock();
  }

  #noteEvent({ changes = [] }: SeenRequest): void {
    const value = (...paths: string[]) => changes.find(({ path }) => paths.includes(path))?.after.replace(/^"|"$/g, "");
    const text = value("message", "note") ?? value("reason");
    if (value("type") === "Warning" && text && !isConflict(text)) this.#step.warnings.add(text);
  }

  #isMember(object: JsonMap, id: string): boolean {
    if (this.#written.has(id) || this.#inputs.has(id)) return true;
    if (namespaceOf(object) !== this.namespace || !this.#isNew(object)) return false;
    const isAutomatic =
      ["ServiceAccount default", "ConfigMap kube-root-ca.crt"].includes(formatObject(object)) ||
      object.type === "kubernetes.io/service-account-token" ||
      /^(Endpoints|EndpointSlice|ReplicaSet|ControllerRevision)$/.test(kindOf(object)) ||
      getList(object, "metadata", "ownerReferences").some((owner) => kindOf(owner) === "CronJob");
    return !isAutomatic;
  }

  #isNew(object: JsonMap): boolean {
    const createdAt = Date.parse(getString(object, "metadata", "creationTimestamp") ?? "");
    return !this.#earlier.has(uidOf(object)) && createdAt > this.#startedAt - 1000;
  }

  #nameOf(kind: string, namespace: string | undefined, name: string): string {
    const start = this.#generatedNames.get(idOf(kind, namespace, name));
    return normalizeText(start ? `${start}*` : name, this.namespace);
  }

  #keyOf(kind: string, namespace: string | undefined, name: string): string {
    const place = namespace && namespace !== this.namespace ? `${namespace}/` : "";
    return `${kind} ${place}${this.#nameOf(kind, namespace, name)}`;
  }

  #roleOf(key: string): string {
    const [kind, name = ""] = key.split(" ");
    const own = [...this.#resourceNames].filter((one) => name.includes(one)).sort((a, b) => b.length - a.length)[0];
    return `${kind} ${own ? name.replace(own, "<name>") : name}`;
  }

  #snapshot(): ClusterState {
    const states = [...this.#objects].map(([id, { object, fields }]) => {
      const { apiVersion, kind, namespace, name = "" } = queryFor(object);
      const key = this.#keyOf(kind, namespace, name);
      const state: ObjectState = {
        query: {
          apiVersion,
          kind,
          name: this.#nameOf(kind, namespace, name),
          ...(namespace && namespace !== this.namespace && { namespace }),
        },
        hasGeneratedName: this.#generatedNames.has(id),
        isInput: this.#inputs.has(id),
        role: this.#roleOf(key),
        isClusterScoped: namespace === undefined,
        isUnreadyPod:
          kind === "Pod" &&
          !conditionOf(object, "Ready", "True") &&
          getString(object, "status", "phase") !== "Succeeded",
        isDerived:
          isDerivedPod(object) || (kind === "PersistentVolumeClaim" && !this.#created.has(id) && !this.#inputs.has(id)),
        fields,
      };
      return { key, state };
    });
    const contents = ({ fields }: ObjectState) =>
      [...fields]
        .map(([path, { text }]) => path + text)
        .sort()
        .join();
    const snapshot: ClusterState = new Map();
    for (const [key, group] of groupBy(states, (one) => one.key)) {
      if (group.length > 1) group.sort((a, b) => compare(contents(a.state), contents(b.state)));
      for (const [i, { state }] of group.entries()) snapshot.set(i === 0 ? key : `${key} #${i + 1}`, state);
    }
    return snapshot;
  }

  #toWrite({ controller, request }: Requested, since: number): ControllerWrite {
    const { verb, kind = request.resource, namespace, name = "", code, message, changes, isInjected } = request;
    return {
      ...{ controller, verb, kind, code, changes, isInjected },
      name: this.#nameOf(kind, namespace, name),
      subresource: request.resource.split("/")[1] ?? "",
      key: this.#keyOf(kind, namespace, name),
      isOutside: namespace !== this.namespace,
      ms: Math.max(request.from - since, 0),
      message: message && normalizeText(message, this.namespace),
      isEffective: request.isEffective === true,
    };
  }
}

interface Requested {
  controller: string;
  request: SeenRequest;
}

function newStep(script: Script, present: Set<string | undefined>) {
  return {
    script,
    /** The UIDs at its start. */
    present,
    startedAt: now(),
    longestGapMs: 0,
    hasChanged: false,
    deleted: new Set<string>(),
    shortLived: new Set<string>(),
    requests: [] as Requested[],
    refusals: new Map<string, Requested & { count: number }>(),
    faults: [] as StepOutcome["faults"],
    warnings: new Set<string>(),
  };
}

export const isConflict = (text: string): boolean =>
  /the object has been modified|already exists|Operation cannot be fulfilled/i.test(text);

const isLeaderLock = ({ changes }: SeenRequest) => !!changes?.some(({ path }) => path.includes(leaderAnnotation));

const isDerivedPod = (object: JsonMap) =>
  kindOf(object) === "Pod" &&
  getList(object, "metadata", "ownerReferences").some((owner) => isBuiltIn(getString(owner, "apiVersion") ?? ""));

const onlyTerminating = ({ metadata }: JsonMap): JsonMap => ({
  metadata: { deletionTimestamp: getKey(metadata, "deletionTimestamp") ?? null },
});

/** A StatefulSet's pods have a generateName too, but their names are not made up. */
function generatedStartOf(object: JsonMap): string | undefined {
  const start = getString(object, "metadata", "generateName");
  if (!start || /^\d{1,4}$/.test(nameOf(object).slice(start.length))) return undefined;
  const hash = labelsOf(object)?.["pod-template-hash"];
  return hash ? start.replace(`${hash}-`, "") : start;
}

function troubleIn(status: Json): string[] {
  if (typeof status === "string") return troubled.test(status) && !isConflict(status) ? [status] : [];
  if (Array.isArray(status)) return status.flatMap(troubleIn);
  if (!isMap(status)) return [];
  if (typeof status.type !== "string" || typeof status.status !== "string")
    return Object.values(status).flatMap(troubleIn);
  const said = [status.reason, status.message].filter(Boolean).join(": ");
  const isBad = troubled.test(status.type) ? status.status === "True" : status.status !== "True" && troubled.test(said);
  return isBad && !isConflict(said) ? [`${status.type} is ${status.status}${said && ` (${said})`}`] : [];
}
