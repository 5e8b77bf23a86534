// One feed for each kind, however many monitors listen to it.

import { getString, type JsonMap } from "../../data/json.ts";
import { formatQuery, kindOf, nameOf, uidOf } from "../../data/objects.ts";
import { TransportError } from "../../kube/connection/connection.ts";
import { now } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import { sleep, unlessAborted, withTimeout } from "../../util/time.ts";
import type { Kind, ObjectUpdate } from "../api.ts";
import type { Host } from "../framework/context.ts";
import type { MonitorSettings } from "../framework/settings.ts";
import { type Write, writeBetween } from "./changes.ts";
import { CustomKinds } from "./custom-kinds.ts";
import { Feed } from "./feed.ts";
import { crdKind, keyOf, namespaceKind, objectKinds } from "./kinds.ts";
import type { Scope } from "./scope.ts";

/** `custom` is the custom resources and the kinds that the config names. `objects` adds the common built-in kinds. */
export type Selection = "objects" | "custom";

export interface Subscription {
  /** Why the lack of a finding proves nothing, if so. */
  blindness(): string | undefined;
}

/** An update, with what several monitors would each work out from it. */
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

// Unless findings count, only these are watched from the first moment, so that a very short run pays for little.
const urgentKinds = new Set(["Namespace", "Pod", "Event", "Deployment", "CustomResourceDefinition"]);
const leisureMs = 300;
const maxSyncMs = 10_000;
const quietMs = 30;
const maxCatchUpMs = 300;

export class Watches {
  /** Resolves when work that is not urgent may begin, and never if the run ends first. */
  readonly atLeisure: Promise<void>;
  readonly #host: Host;
  readonly #scope: Scope;
  readonly #signal: AbortSignal;
  readonly #settings: MonitorSettings;
  readonly #feeds = new Map<string, { feed: Feed; listeners: Listener[] }>();
  readonly #namespaces: Set<string>;
  readonly #reported = new Set<string>();
  readonly #customListeners: Listener[] = [];
  #custom: CustomKinds | undefined;
  #hurry = () => {};
  #gap: { from: number; message: string } | undefined;
  #lastUpdateAt = 0;

  constructor(host: Host, settings: MonitorSettings, scope: Scope, signal: AbortSignal) {
    this.#host = host;
    this.#scope = scope;
    this.#signal = signal;
    this.#settings = settings;
    this.#namespaces = new Set(scope.named);
    this.atLeisure = new Promise((resolve) => {
      this.#hurry = resolve;
      sleep(settings.isEnforced ? 0 : leisureMs, signal).then(resolve, () => {});
    });
    // The scope learns from it whose each namespace is.
    void scope.surveyed.then(() => scope.breadth === "confined" || signal.aborted || this.#feed(namespaceKind));
  }

  subscribe(selection: Selection | Kind, listener: Listener): Subscription {
    if (typeof selection !== "string") {
      const feed = this.#listen(selection, listener);
      return { blindness: () => feed.blindness };
    }
    const feeds = selection === "objects" ? objectKinds.map((kind) => this.#listen(kind, listener)) : [];
    const custom = this.#listenToCustom(listener);
    return {
      blindness: () => {
        const all = [...feeds, ...custom.kinds.flatMap((kind) => this.#feeds.get(keyOf(kind))?.feed ?? [])];
        // What the user may not see is outside the run's scope, as long as something is inside it.
        const allowed = all.filter((feed) => !feed.refusal);
        if (allowed.length > 0) return allowed.map((feed) => feed.blindness).find(Boolean);
        return all[0]?.refusal ?? this.#feed(crdKind).feed.blindness ?? "the cluster has no custom resources";
      },
    };
  }

  /** Whether what is known of the kind is up to date. */
  hasSight(kind: Kind): boolean {
    return this.#feeds.get(keyOf(kind))?.feed.hasSight ?? false;
  }

  /** A case has started in the namespace. */
  enter(namespace: string): void {
    this.#scope.addCase(namespace);
    this.#namespaces.add(namespace);
    for (const { feed } of this.#feeds.values()) feed.adjust();
  }

  leaveUnless(isInUse: (namespace: string) => boolean): void {
    for (const namespace of this.#namespaces) {
      // One that outlives its case may hold what the case left behind.
      const isOver = this.#scope.ownerOf(namespace) === "this run" && !isInUse(namespace);
      if (isOver && !this.#scope.named.includes(namespace)) this.#namespaces.delete(namespace);
    }
    for (const { feed } of this.#feeds.values()) feed.adjust();
  }

  /** Resolves once every watch has listed or failed to, or after a limit. */
  async synced(): Promise<void> {
    this.#hurry();
    const feeds = () => Promise.all([...this.#feeds.values()].map(({ feed }) => feed.synced()));
    const all = this.#scope.surveyed
      .then(feeds)
      .then(() => this.#custom?.settled())
      .then(feeds);
    await withTimeout(maxSyncMs, this.#host.signal, (limit) => unlessAborted(all, limit)).catch(() => {});
  }

  /** Gives the run's last writes the time to arrive. */
  async catchUp(): Promise<void> {
    const deadline = now() + maxCatchUpMs;
    if (!this.#gap) await Promise.all([this.synced(), this.#scope.sizeOf("/api/v1/namespaces")]);
    do await sleep(quietMs);
    while (now() - this.#lastUpdateAt < quietMs && now() < deadline);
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
      const custom = new CustomKinds(this.#host, this.#signal, this.#settings.kinds, {
        onFound: (kind) => {
          for (const one of this.#customListeners) this.#listen(kind, one, true);
        },
        onGone: (kind) => {
          this.#feeds.get(keyOf(kind))?.feed.stop();
          this.#feeds.delete(keyOf(kind));
        },
      });
      this.#custom = custom;
      custom.follow(this.#listen(crdKind, (update) => custom.onCrd(update)));
    }
    for (const kind of this.#custom.kinds) this.#listen(kind, listener, true);
    return this.#custom;
  }

  #feed(kind: Kind, isUrgent = urgentKinds.has(kind.kind)) {
    const known = this.#feeds.get(keyOf(kind));
    if (known) return known;
    const listeners: Listener[] = [];
    const feed = new Feed(kind, isUrgent ? Promise.resolve() : this.atLeisure, {
      client: this.#host.client,
      scope: this.#scope,
      namespaces: this.#namespaces,
      signal: this.#signal,
      onUpdate: (given) => {
        const update = new Update(given);
        this.#lastUpdateAt = update.at;
        if (!this.#signal.aborted) for (const listener of listeners) listener(update);
      },
      onSight: (error) => this.#noteSight(error),
      onListFailing: (error) => {
        // An outage fails every kind, and the timeline shows it as a gap.
        if ((error instanceof TransportError && !error.sent) || this.#reported.has(messageOf(error))) return;
        this.#reported.add(messageOf(error));
        this.#host.emit({ type: "warning", message: `the monitors cannot list ${kind.kind}: ${messageOf(error)}` });
      },
    });
    this.#feeds.set(keyOf(kind), { feed, listeners });
    return { feed, listeners };
  }

  #noteSight(error: unknown): void {
    if (error !== undefined) this.#gap ??= { from: now(), message: `not observed: ${messageOf(error)}` };
    if (!this.#gap || [...this.#feeds.values()].some(({ feed }) => feed.isBlind)) return;
    const where = { lane: "gaps", subject: "watches", level: "warning", reason: "NotObserved" } as const;
    this.#host.emit({ type: "interval", ...where, ...this.#gap, to: now() });
    this.#gap = undefined;
  }
}
