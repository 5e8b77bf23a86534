// A controller's open watches, the holds on them, and those that it has yet to open again.

import type { Json } from "../../data/json.ts";
import { ApiError } from "../../kube/errors.ts";
import { sleep } from "../../util/time.ts";
import type { Answer, Passage } from "../interceptor.ts";
import type { RequestInfo } from "../request-info.ts";
import { isHousekeeping } from "../traffic.ts";
import { expiredStatus, maxHeldBytes, WatchStream } from "./watch-stream.ts";

export interface Hold {
  covers(watch: RequestInfo): boolean;
  onHeld?(watch: RequestInfo, object?: Json): void;
}

export const resourceKey = ({ group, plural }: RequestInfo) => `${plural}${group && `.${group}`}`;

function watchKey(info: RequestInfo): string {
  const selectors = ["labelSelector", "fieldSelector"].flatMap((name) => info.parameters.get(name) || []);
  return [resourceKey(info), info.namespace && `in ${info.namespace}`, ...selectors].filter(Boolean).join(" ");
}

/** It goes on from a version, where another watch would start with the present state. */
const isResumed = ({ verb, parameters }: RequestInfo) =>
  verb === "watch" && Number(parameters.get("resourceVersion")) > 0 && parameters.get("sendInitialEvents") !== "true";

export class Watches {
  readonly #open = new Map<WatchStream, RequestInfo>();
  readonly #holds = new Set<Hold>();
  /** The resources that must be listed before a watch of them can go on. */
  readonly #expired = new Set<string>();
  /** The watches that a fault has ended, and that are not open again. */
  readonly awaited = new Set<string>();
  /** Whether this process has been sent a 410. */
  hasExpired = false;

  get isWatching(): boolean {
    return this.#open.size > 0;
  }

  watches(hold: Hold): boolean {
    return this.#heldBy(hold).length > 0;
  }

  /** Comes before each read. */
  admit({ info, tap }: Passage): void {
    if (!isResumed(info)) this.#expired.delete(resourceKey(info));
    if (!this.#expired.has(resourceKey(info))) return;
    tap.markInjected();
    throw new ApiError(410, expiredStatus);
  }

  async open({ info, request, send }: Passage): Promise<Answer> {
    const reply = await send(request);
    if (reply.status !== 200 || isHousekeeping(info)) return reply;
    const holds = () => [...this.#holds].filter((hold) => hold.covers(info));
    const stream = new WatchStream(reply.body, /json/.test(reply.headers["content-type"] ?? ""), {
      isHeld: () => this.#holds.size > 0 && holds().length > 0,
      onHeld: (object) => {
        for (const hold of holds()) hold.onHeld?.(info, object);
      },
    });
    return { ...reply, body: this.#follow(stream, info, request.signal) };
  }

  hold(hold: Hold): void {
    this.#holds.add(hold);
  }

  release(hold: Hold): void {
    this.#holds.delete(hold);
    for (const stream of this.#open.keys()) stream.wake();
  }

  /** Releases a hold, and waits until the controller has been sent all that it kept back. */
  async catchUp(hold: Hold, signal: AbortSignal): Promise<void> {
    const held = this.#heldBy(hold);
    for (const [stream, info] of held) if (stream.isEnded) this.#await(info);
    const hasMoreComing = held.some(([stream]) => stream.heldBytes >= maxHeldBytes);
    this.release(hold);
    const isBehind = () => held.some(([stream]) => stream.heldBytes > 0);
    do await sleep(hasMoreComing ? 250 : 5, signal);
    while (isBehind());
  }

  /** Ends a hold's watches with a 410, in place of what it kept back. */
  expire(hold: Hold): void {
    for (const [stream, info] of this.#heldBy(hold)) {
      stream.expire();
      this.#open.delete(stream);
      this.#expired.add(resourceKey(info));
      this.#await(info);
      this.hasExpired = true;
    }
    this.release(hold);
  }

  /** For a process that is being killed. */
  awaitAll(): void {
    for (const info of this.#open.values()) this.#await(info);
    this.forgetProcess();
  }

  forgetProcess(): void {
    this.#open.clear();
    this.#expired.clear();
    this.hasExpired = false;
  }

  /** A watch of one object is usually a wait, which need not come again. */
  #await(info: RequestInfo): void {
    if (info.name === undefined) this.awaited.add(watchKey(info));
  }

  #heldBy(hold: Hold): [WatchStream, RequestInfo][] {
    return [...this.#open].filter(([, info]) => hold.covers(info));
  }

  async *#follow(stream: WatchStream, info: RequestInfo, signal: AbortSignal): AsyncGenerator<Buffer> {
    this.#open.set(stream, info);
    // A server that cannot stream a list says so in its first event, and the client then starts over.
    let isOpen = info.parameters.get("sendInitialEvents") !== "true";
    if (isOpen) this.awaited.delete(watchKey(info));
    try {
      for await (const chunk of stream.chunks(signal)) {
        if (!isOpen && !chunk.includes('{"type":"ERROR"')) this.awaited.delete(watchKey(info));
        isOpen = true;
        yield chunk;
      }
    } finally {
      this.#open.delete(stream);
    }
  }
}
