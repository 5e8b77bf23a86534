// How long a controller has waited for the API server, so that a slow server does not make a loop look like a timer.
import { type Answered, type ObjectName, objectKey } from "../proxy/traffic.ts";
import { BoundedMap } from "../util/collections.ts";

interface Namespace {
  /** In all, with requests that overlap counted once. */
  waitedMs: number;
  lastAnswerAt: number;
  /** When the controller last took up its work after a pause. */
  resumedAt: number;
  /** The two objects that it changed last, each with `waitedMs` as of that request's start. */
  changed: { key: string; from: number; waitedMs: number }[];
}

const pauseMs = 250;

export class RequestTime {
  readonly #namespaces = new BoundedMap<string, Namespace>(1000);

  onAnswered({ namespace = "", from, to }: Answered): void {
    const state = this.#namespaces.get(namespace) ?? { waitedMs: 0, lastAnswerAt: from, resumedAt: from, changed: [] };
    if (from - state.lastAnswerAt > pauseMs) state.resumedAt = from;
    state.waitedMs += to - Math.max(from, state.lastAnswerAt);
    state.lastAnswerAt = to;
    this.#namespaces.set(namespace, state);
  }

  /**
   * The time spent on requests since the object's last change, if the controller never paused in between. Timers for
   * many objects leave no pause either, so it is none if more than one other object changed, or one of the same kind.
   */
  onChange(write: ObjectName & { from: number }): number {
    const state = this.#namespaces.get(write.namespace ?? "");
    if (!state) return 0;
    const kind = objectKey({ ...write, name: "" });
    const change = {
      key: objectKey(write),
      from: write.from,
      waitedMs: state.waitedMs - (state.lastAnswerAt - write.from),
    };
    const previous = state.changed.find(({ key }) => key === change.key);
    const other = state.changed.findLast((one) => one !== previous);
    const isInterleaved = other === state.changed.at(-1) && other?.key.startsWith(kind);
    state.changed = other ? [other, change] : [change];
    if (!previous || isInterleaved || state.resumedAt > previous.from) return 0;
    return Math.max(0, Math.min(change.waitedMs - previous.waitedMs, change.from - previous.from));
  }
}
