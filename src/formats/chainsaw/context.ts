// What only the run knows at a place in a test: its bindings and its cluster.

import { accessTo, Bindings, type Bound, type ClusterAccess, clientOf, configOf } from "../../checks/tree/index.ts";
import type { Deferred, Operation } from "../../plan/plan.ts";
import type { ClusterRef, Runtime } from "../../plan/runtime.ts";

/** A binding of `$client` outlives the operation that made it, so it must ask through the current one. */
export class Link {
  #runtime: Runtime | undefined;

  get runtime(): Runtime {
    if (!this.#runtime) throw new Error("the test has not begun");
    return this.#runtime;
  }

  set runtime(runtime: Runtime) {
    this.#runtime = runtime;
  }

  defer(source: Deferred["source"], build: () => Promise<Operation[]>): Deferred {
    return {
      type: "deferred",
      source,
      timeoutMs: Infinity,
      onFailure: "stop",
      build: (runtime) => {
        this.runtime = runtime;
        return build();
      },
    };
  }
}

/** Immutable. */
export class Context {
  constructor(
    readonly link: Link,
    readonly bindings = Bindings.empty,
    readonly cluster?: ClusterRef,
  ) {}

  get runtime(): Runtime {
    return this.link.runtime.on(this.cluster);
  }

  get access(): ClusterAccess {
    return accessTo(() => this.runtime);
  }

  with(name: string, value: Bound | string | null): Context {
    return new Context(this.link, this.bindings.with(name, value), this.cluster);
  }

  /** Throws if the cluster's kubeconfig cannot be read. */
  on(cluster: ClusterRef | undefined): Context {
    const moved = new Context(this.link, this.bindings, cluster);
    const { access, runtime } = moved;
    return moved.with("client", clientOf(access)).with("config", configOf(access, runtime.server()));
  }
}

/** A part of a test that is compiled, and waits for the run. */
export type Late<Result> = (context: Context) => Promise<Result>;
