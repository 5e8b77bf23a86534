// Restarts a controller onto an old view, as when it reaches an API server whose cache is behind.

import { text } from "node:stream/consumers";
import { ApiError } from "../../kube/errors.ts";
import type { Fault } from "../../plan/faults.ts";
import type { ArmedFault, FaultContext } from "../../plan/injection.ts";
import { formatDuration, sleep } from "../../util/time.ts";
import type { Answer, Passage } from "../interceptor.ts";
import { isListFromCache, type RequestInfo } from "../request-info.ts";
import { isHousekeeping } from "../traffic.ts";
import { isOneOf } from "./matching.ts";
import { type Hold, resourceKey, type Watches } from "./watches.ts";

// Time for the server to send what has happened since, so that there is something to wait for on release.
const minHoldMs = 100;

export interface Rewindable {
  name: string;
  watches: Watches;
  /** The rewinds that are under way. */
  rewinds: Set<Rewind>;
  listsFromCache(): boolean;
  crash(): Promise<void>;
  untilBack(signal: AbortSignal): Promise<void>;
}

export class Rewind implements ArmedFault {
  readonly #rewound = new Set<string>();
  readonly #hold: Hold = { covers: (watch) => this.#rewound.has(resourceKey(watch)) };
  #version = "";
  #obstacle?: string[];

  constructor(
    private readonly fault: Extract<Fault, { do: "rewind" }>,
    private readonly context: FaultContext,
    private readonly target: Rewindable,
  ) {}

  async finish(signal: AbortSignal): Promise<void> {
    const { fault, target } = this;
    this.#version = this.context.versionAt(fault.to) ?? "";
    if (!this.#version) this.#obstacle = ["the moment that it goes back to has not come"];
    else if (!target.listsFromCache()) {
      this.#obstacle = [
        `${target.name} never lists at resourceVersion=0, so no cluster would show it an old view`,
        "client-go streams its first list from 1.35 on, at the newest version",
      ];
    }
    if (this.#obstacle) return;
    target.rewinds.add(this);
    target.watches.hold(this.#hold);
    void target.crash();
    await target.untilBack(signal);
    // A cache that is filled on demand may be listed only now.
    await sleep(Math.max(fault.forMs, minHoldMs), signal);
    target.rewinds.delete(this);
    await target.watches.catchUp(this.#hold, signal);
  }

  covers(info: RequestInfo): boolean {
    const { kinds } = this.fault;
    return isListFromCache(info) && !isHousekeeping(info) && (!kinds || isOneOf(kinds, info.kind));
  }

  /** etcd keeps the history until it is compacted. */
  async list({ info, request, send }: Passage): Promise<Answer> {
    const parameters = new URLSearchParams(info.parameters);
    parameters.set("resourceVersion", this.#version);
    parameters.set("resourceVersionMatch", "Exact");
    // A cache answers in one page.
    parameters.delete("limit");
    const reply = await send({ ...request, path: `${request.path.split("?")[0]}?${parameters}` });
    if (reply.status !== 200) {
      const { message } = new ApiError(reply.status, await text(reply.body));
      this.#obstacle = [`the server cannot list ${resourceKey(info)} as they were: ${message}`];
      return send(request);
    }
    if (this.#rewound.size === 0) {
      const { kinds, forMs } = this.fault;
      const what = kinds?.join(", ") ?? "every kind";
      this.context.onFired(`restarted onto an old view of ${what}, for ${formatDuration(forMs)}`);
    }
    this.#rewound.add(resourceKey(info));
    return reply;
  }

  whyUnfired(): string[] {
    const what = this.fault.kinds?.join(" or ") ?? "anything";
    return this.#obstacle ?? [`after its restart, ${this.target.name} did not list ${what} at resourceVersion=0`];
  }

  lift(): void {
    this.target.rewinds.delete(this);
    this.target.watches.release(this.#hold);
  }
}
