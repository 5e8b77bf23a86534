// The first write to an object that was not listed has nothing to be compared with, until its earlier state is read.

import type { JsonMap } from "../../data/json.ts";
import { queryFor, uidOf, versionOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { withTimeout } from "../../util/time.ts";
import type { ObjectUpdate } from "../api.ts";

const readMs = 10_000;

export class EarlierStates {
  /** By uid, the updates that wait for a read. */
  readonly #waiting = new Map<string | undefined, { updates: ObjectUpdate[]; done: Promise<void> }>();

  constructor(
    private readonly client: Client,
    private readonly signal: AbortSignal,
    private readonly onUpdate: (update: ObjectUpdate) => void,
  ) {}

  /** `existing` holds the object after the write. It is passed on with the state before, if the server still has that. */
  read(existing: ObjectUpdate): void {
    const { object } = existing;
    const updates: ObjectUpdate[] = [];
    const done = this.#before(object).then((earlier = object) => {
      this.#waiting.delete(uidOf(object));
      this.onUpdate({ ...existing, object: earlier });
      const [first] = updates;
      if (first?.before) updates[0] = { ...first, before: earlier };
      for (const update of updates) this.onUpdate(update);
    });
    this.#waiting.set(uidOf(object), { updates, done });
  }

  pass(update: ObjectUpdate): void {
    if (!this.#waiting.get(uidOf(update.object))?.updates.push(update)) this.onUpdate(update);
  }

  async settled(): Promise<void> {
    await Promise.all([...this.#waiting.values()].map(({ done }) => done));
  }

  #before(object: JsonMap): Promise<JsonMap | undefined> {
    const version = String(Number(versionOf(object)) - 1);
    const query = queryFor(object);
    return withTimeout(readMs, this.signal, (limit) => this.client.getAt(query, version, limit)).catch(() => undefined);
  }
}
