// A monitor may quote a password that only the operator knows, so such text waits until the Secrets beside it are read.
import { sleep, withTimeout } from "../../data/time.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus } from "../../kube/errors.ts";
import type { Emit, EventBody } from "../../record/events.ts";
import type { Secrets } from "../../record/secrets.ts";

const longestReadMs = 2000;
const pauseMs = 100;
const mostSecrets = 500;

export class SecretsFirst {
  readonly #client: Pick<Client, "list">;
  readonly #secrets: Secrets;
  readonly #emit: Emit;
  /** By namespace. */
  readonly #queues = new Map<string, EventBody[]>();
  readonly #draining = new Set<Promise<void>>();
  readonly #forbidden = new Set<string>();

  constructor(client: Pick<Client, "list">, secrets: Secrets, emit: Emit) {
    this.#client = client;
    this.#secrets = secrets;
    this.#emit = emit;
  }

  readonly emit: Emit = (event) => {
    const isTrouble = event.type === "interval" && (event.level !== "info" || event.lane === "findings");
    const namespace = isTrouble ? event.locator?.namespace : undefined;
    if (!namespace || this.#forbidden.has(namespace)) return this.#emit(event);
    const queue = this.#queues.get(namespace);
    if (queue) return void queue.push(event);
    const draining = this.#drain(namespace, [event]).finally(() => this.#draining.delete(draining));
    this.#draining.add(draining);
  };

  /** Resolves when all that was held so far has been passed on. */
  async settled(): Promise<void> {
    await Promise.all(this.#draining);
  }

  async #drain(namespace: string, queue: EventBody[]): Promise<void> {
    this.#queues.set(namespace, queue);
    while (queue.length > 0) {
      // What comes during a read may quote a Secret that is newer than the read.
      const held = queue.splice(0);
      await this.#learn(namespace);
      for (const event of held) this.#emit(event);
      if (queue.length > 0) await sleep(pauseMs);
    }
    this.#queues.delete(namespace);
  }

  async #learn(namespace: string): Promise<void> {
    try {
      const { objects } = await withTimeout(longestReadMs, undefined, (limit) =>
        this.#client.list({ apiVersion: "v1", kind: "Secret", namespace }, limit, mostSecrets),
      );
      for (const secret of objects) this.#secrets.learnFrom(secret);
    } catch (error) {
      if (hasStatus(error, 403)) this.#forbidden.add(namespace);
    }
  }
}
