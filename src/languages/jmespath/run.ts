// One evaluation. It is synchronous, so that judging a watch event is cheap. When it needs an answer from the
// cluster that it does not have, it is abandoned, and starts again once the answer is in.

import type { JsonMap } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import { getOrInsert } from "../../util/collections.ts";
import { messageOf } from "../../util/errors.ts";
import { FatalError } from "./errors.ts";
import { maxRequests, withinLimits } from "./limits.ts";
import { JpStruct, type JpValue } from "./values.ts";

/**
 * The cluster, for the x_k8s_* functions. A query without a namespace means none, or all: never the case's.
 * Whatever these throw is an evaluation error.
 */
export interface ClusterAccess {
  /** Undefined if there is no such object. Throws if the kind is not served. */
  get(query: Query & { name: string }): Promise<JsonMap | undefined>;
  /** The items of the list. Throws if the kind is not served. */
  list(query: Query): Promise<readonly JsonMap[]>;
  resourceExists(apiVersion: string, kind: string): Promise<boolean>;
  /** The body of /version. */
  serverVersion(): Promise<JsonMap>;
}

/** `$client` or `$config`. Without a cluster of its own, it stands for that of the evaluation. */
export class Handle extends JpStruct {
  constructor(
    type: "client" | "config",
    readonly access?: ClusterAccess,
    fields: Record<string, JpValue> = {},
  ) {
    super(type, fields);
  }

  override field(name: string): JpValue {
    const value = super.field(name);
    if (value === null) throw new FatalError(`seatrial does not support $${this.type}.${name}`);
    return value;
  }
}

class Suspended {
  constructor(readonly resume: () => Promise<void>) {}
}

export class JpSession {
  /** Quirks of the dialect that came into play, to show beside a failure. */
  hints: string[] = [];
  /** How often a Secret has been fetched. */
  secretsFetched = 0;
  readonly #answers = new Map<ClusterAccess, Map<string, JpValue | FatalError>>();
  readonly #drawn: JpValue[] = [];
  #draws = 0;
  #requests = 0;
  #canWait = false;

  constructor(private readonly access?: ClusterAccess) {}

  /** Evaluates once. A call to the cluster is an error. */
  now<T>(evaluate: (run: JpSession) => T): T {
    this.hints = [];
    this.#draws = 0;
    return withinLimits(() => evaluate(this));
  }

  /** Restarts the evaluation until every request to the cluster has its answer. */
  async settle<T>(evaluate: (run: JpSession) => T): Promise<T> {
    this.#canWait = true;
    for (;;) {
      try {
        return this.now(evaluate);
      } catch (error) {
        if (!(error instanceof Suspended)) throw error;
        await error.resume();
      }
    }
  }

  hint(text: string): void {
    if (!this.hints.includes(text)) this.hints.push(text);
  }

  /** A clock reading or random value, which stays the same when the evaluation restarts. */
  draw(read: () => JpValue): JpValue {
    this.#drawn[this.#draws] ??= read();
    return this.#drawn[this.#draws++] ?? null;
  }

  ask(handle: Handle, question: string[], fetch: (access: ClusterAccess) => Promise<JpValue>): JpValue {
    const access = handle.access ?? this.access;
    if (!access || !this.#canWait) throw new FatalError("there is no cluster to ask here");
    const answers = getOrInsert(this.#answers, access, () => new Map());
    const key = JSON.stringify(question);
    const answer = answers.get(key);
    if (answer instanceof FatalError) throw answer;
    if (answer !== undefined) return answer;
    if (++this.#requests > maxRequests) throw new FatalError(`needs more than ${maxRequests} requests to the cluster`);
    throw new Suspended(async () => {
      answers.set(key, await fetch(access).catch((error) => new FatalError(messageOf(error))));
    });
  }
}
