// One feed for each kind, however many monitors listen to it.

import { getString, type JsonMap } from "../../data/json.ts";
import { formatQuery, kindOf, nameOf, uidOf } from "../../data/objects.ts";
import { TransportError } from "../../kube/connection/connection.ts";
import { now } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import { sleep, unlessAborted, withTimeout } from "../../util/time.ts";
import type { Kind, ObjectUpdate } from "../api.ts";
import type { MonitorHost } from "../framework/host.ts";
import type { MonitorSettings } from "../framework/settings.ts";
import { type Write, writeBetween } from "./changes.ts";
import { CustomKinds } from "./custom-kinds.ts";
import { Feed } from "./feed.ts";
import { crdKind, groupKindOf, namespaceKind, objectKinds } from "./kinds.ts";
import type { WatchScope } from "./scope.ts";

/** `custom` is the custom resources and the kinds that the config names. `objects` adds the common built-in kinds. */
export type KindSelection = "objects" | "custom";

export interface Subscription {
  /** Why the kinds were not fully observed, if they were not. */
  gapReason(): string | undefined;
}

/** An update with derived values, which are computed once for all monitors. */
export class Update implements ObjectUpdate {
  readonly type: ObjectUpdate["type"];
  readonly object: JsonMap;
  readonly before: JsonMap | undefined;
  readonly at: number;
  readonly uid: string;
  readonly locator: { kind: string; name: string; namespace?: string } & Record<string, string>;
  /** `Deployment prod/web`. */
  readonly subject: string;
  #write: Write | undefined;

  constructor({ type, object, before, at }: ObjectUpdate) {
    const namespace = getString(object, "metadata", "namespace");
    this.type = type;
    this.object = object;
    this.before = before;
    this.at = at;
    this.locator = { kind: kindOf(object), name: nameOf(object), ...(namespace && { namespace }) };
    this.subject = formatQuery({ apiVersion: "", ...this.locator });
    this.uid = uidOf(object) ?? this.subject;
  }

  get write(): Write {
    this.#write ??= this.before ? writeBetween(this.before, this.object) : { changes: [] };
    return this.#write;
  }
}

type Listener = (update: Update) => void;

// Unless monitors are enforced, only these are watched from the start, which keeps very short runs fast.
const urgentKinds = new Set(["Namespace", "Pod", "Event", "Deployment", "CustomResourceDefinition"]);
// Of the other kinds the built-in monitors judge only the changes. A user's monitor may read any object.
const kindsJudgedByState = new Set(["Namespace", "Pod", "Node", "Lease", "EndpointSlice", "CustomResourceDefinition"]);
const deferMs = 300;
const maxSyncMs = 10_000;
const quietMs = 30;
const maxCatchUpMs = 300;

export class Watches {
  /** Resolves when work that is not urgent may begin, and never if the run ends first. */
  readonly deferredStart: Promise<void>;
  readonly #feeds = new Map<string, { feed: Feed; listeners: Listener[] }>();
  readonly #namespaces: Set<string>;
  readonly #reported = new Set<string>();
  readonly #customListeners: Listener[] = [];
  #custom: CustomKinds | undefined;
  #startNow = () => {};
  #gap: { from: number; message: string } | undefined;
  #lastUpdateAt = 0;

  constructor(
    private readonly host: MonitorHost,
    private readonly settings: MonitorSettings,
    private readonly scope: WatchScope,
    private readonly signal: AbortSignal,
  ) {
    this.#namespaces = new Set(scope.named);
    this.deferredStart = new Promise((resolve) => {
      this.#startNow = resolve;
      sleep(settings.isEnforced ? 0 : deferMs, signal).then(resolve, () => {});
    });
    // The scope needs this feed to know which run owns each namespace.
    void scope.surveyed.then(() => scope.clusterSize === "confined" || signal.aborted || this.#feed(namespaceKind));
  }

  subscribe(selection: KindSelection | Kind, listener: Listener): Subscription {
    if (typeof selection !== "string") {
      const feed = this.#listen(selection, listener);
      return { gapReason: () => feed.gapReason };
    }
    const feeds = selection === "objects" ? objectKinds.map((kind) => this.#listen(kind, listener)) : [];
    const custom = this.#listenToCustom(listener);
    return {
      gapReason: () => {
        if (custom.gapReason) return custom.gapReason;
        const all = [...feeds, ...custom.kinds.flatMap((kind) => this.#feeds.get(groupKindOf(kind))?.feed ?? [])];
        // Kinds that the user may not watch are ignored, as long as some other kind can be watched.
        const allowed = all.filter((feed) => !feed.refusal);
        if (allowed.length > 0) return allowed.map((feed) => feed.gapReason).find(Boolean);
        return all[0]?.refusal ?? this.#feed(crdKind).feed.gapReason ?? "the cluster has no custom resources";
      },
    };
  }

  /** Whether what is known of the kind is up to date. */
  isInSync(kind: Kind): boolean {
    return this.#feeds.get(groupKindOf(kind))?.feed.isInSync ?? false;
  }

  /** A case has started in the namespace. */
  enter(namespace: string): void {
    this.scope.addCase(namespace);
    this.#namespaces.add(namespace);
    for (const { feed } of this.#feeds.values()) feed.adjust();
  }

  leaveUnless(isInUse: (namespace: string) => boolean): void {
    for (const namespace of this.#namespaces) {
      // A namespace that outlives its case stays watched, because it may hold leaked objects.
      const isOver = this.scope.ownerOf(namespace) === "this run" && !isInUse(namespace);
      if (isOver && !this.scope.named.includes(namespace)) this.#namespaces.delete(namespace);
    }
    for (const { feed } of this.#feeds.values()) feed.adjust();
  }

  /** Resolves once every watch has listed or failed to, or after a limit. */
  async synced(): Promise<void> {
    this.#startNow();
    const feeds = () => Promise.all([...this.#feeds.values()].map(({ feed }) => feed.synced()));
    const all = this.scope.surveyed
      .then(feeds)
      .then(() => this.#custom?.settled())
      .then(feeds);
    await withTimeout(maxSyncMs, this.host.signal, (limit) => unlessAborted(all, limit)).catch(() => {});
  }

  /** Gives the run's last writes the time to arrive. */
  async catchUp(): Promise<void> {
    const deadline = now() + maxCatchUpMs;
    if (!this.#gap) await Promise.all([this.synced(), this.scope.sizeOf("/api/v1/namespaces")]);
    do await sleep(quietMs);
    while (now() - this.#lastUpdateAt < quietMs && now() < deadline);
    // Silence does not prove that a watch is up to date, and a verdict needs proof.
    if (this.settings.isEnforced) {
      const relist = (limit: AbortSignal) =>
        Promise.all([...this.#feeds.values()].map(({ feed }) => feed.relist(limit)));
      await withTimeout(maxSyncMs, this.host.signal, relist).catch(() => {});
      // The list of CRDs may have brought new kinds.
      await this.synced();
    }
    await Promise.all([...this.#feeds.values()].map(({ feed }) => feed.delivered()));
  }

  #listen(kind: Kind, listener: Listener, isUrgent?: boolean): Feed {
    const { feed, listeners } = this.#feed(kind, isUrgent);
    if (listeners.includes(listener)) return feed;
    feed.replay((update) => listener(new Update(update)));
    listeners.push(listener);
    return feed;
  }

  #listenToCustom(listener: Listener): CustomKinds {
    this.#customListeners.push(listener);
    if (!this.#custom) {
      const custom = new CustomKinds(this.host, this.signal, this.settings.kinds, {
        onFound: (kind) => {
          this.#feeds.get(groupKindOf(kind))?.feed.moveTo(kind);
          for (const one of this.#customListeners) this.#listen(kind, one, true);
        },
        onGone: (kind) => {
          this.#feeds.get(groupKindOf(kind))?.feed.stop();
          this.#feeds.delete(groupKindOf(kind));
        },
      });
      this.#custom = custom;
      custom.follow(this.#listen(crdKind, (update) => custom.onCrd(update)));
    }
    for (const kind of this.#custom.kinds) this.#listen(kind, listener, true);
    return this.#custom;
  }

  #feed(kind: Kind, isUrgent = urgentKinds.has(kind.kind)) {
    const known = this.#feeds.get(groupKindOf(kind));
    if (known) return known;
    const listeners: Listener[] = [];
    const feed = new Feed(kind, isUrgent ? Promise.resolve() : this.deferredStart, {
      client: this.host.client,
      scope: this.scope,
      namespaces: this.#namespaces,
      needsAll: kindsJudgedByState.has(kind.kind) || this.settings.modules.length > 0,
      signal: this.signal,
      onUpdate: (given) => {
        const update = new Update(given);
        this.#lastUpdateAt = update.at;
        if (!this.signal.aborted) for (const listener of listeners) listener(update);
      },
      onConnectionChange: (error) => this.#noteConnection(error),
      onListFailing: (error) => {
        // An outage fails every kind, and the timeline shows it as a gap.
        if ((error instanceof TransportError && !error.sent) || this.#reported.has(messageOf(error))) return;
        this.#reported.add(messageOf(error));
        this.host.emit({ type: "warning", message: `the monitors cannot list ${kind.kind}: ${messageOf(error)}` });
      },
    });
    this.#feeds.set(groupKindOf(kind), { feed, listeners });
    return { feed, listeners };
  }

  #noteConnection(error: unknown): void {
    if (error !== undefined) this.#gap ??= { from: now(), message: `not observed: ${messageOf(error)}` };
    if (!this.#gap || [...this.#feeds.values()].some(({ feed }) => feed.isDisconnected)) return;
    const where = { lane: "gaps", subject: "watches", level: "warning", reason: "NotObserved" } as const;
    this.host.emit({ type: "interval", ...where, ...this.#gap, to: now() });
    this.#gap = undefined;
  }
}
