// An object of a document as operations: find it if it has no name, make its namespace, send it, judge the reply.
import { allGone } from "../../checks/gone.ts";
import { getString, type JsonMap } from "../../data/json.ts";
import {
  everyNamespace,
  formatQuery,
  isTerminating,
  kindOf,
  nameOf,
  type Query,
  queryFor,
} from "../../data/objects.ts";
import type { ObjectCheck, View } from "../../plan/checks.ts";
import type { Apply, Judge, Operation, Reply } from "../../plan/plan.ts";
import type { Runtime } from "../../plan/runtime.ts";
import type { ObjectPart } from "./document.ts";
import { type Execution, namespaceOf } from "./execution.ts";
import { marked, runIdOf } from "./marks.ts";

// A short --check-timeout is for checks, and must not keep the requests from being sent.
const requestMs = 30_000;

export class ObjectStep {
  readonly #common;

  constructor(
    private readonly part: ObjectPart,
    private readonly execution: Execution,
  ) {
    this.#common = { source: part.source, timeoutMs: requestMs, onFailure: "stop" } as const;
  }

  operations(): Operation[] {
    return nameOf(this.part.object) ? this.#send(this.part.object) : this.#sendToMatch();
  }

  #later(build: (runtime: Runtime) => Promise<Operation[]>): Operation {
    return { ...this.#common, type: "deferred", build };
  }

  #send(object: JsonMap): Operation[] {
    const part = this.part;
    const { source } = part;
    let reply: Reply = {};
    let sent = object;
    const judge: Judge = async (given) => {
      reply = given;
      return [];
    };
    const check = this.#later((runtime) => this.execution.afterReply(part, sent, reply, runtime));
    if (part.type === "delete") {
      // As in integration-tester, a Service does not wait for its endpoints.
      const propagation = kindOf(object) === "Service" ? "Background" : "Foreground";
      const target = { query: queryFor(object), source, gracePeriodSeconds: 0, wait: false, judge };
      return [{ ...this.#common, type: "delete", targets: [{ ...target, propagation }] }, check];
    }
    const write = (body: JsonMap, method: Apply["method"]): Apply => {
      sent = body;
      return { ...this.#common, type: "apply", object: body, method, judge };
    };
    const prepare = this.#later(async (runtime) => {
      const existing = await this.#look(queryFor(object), runtime);
      // The server validates a creation before it says that the object exists, and so would refuse a patch that omits
      // what the kind requires. A $check may be waiting for just that refusal.
      if (existing?.some((one) => !isTerminating(one)))
        return [write(object, part.check ? "strategic" : "strategic-patch")];
      // Only a creation adds the run's label and annotation. If somebody else creates the object first, we patch it
      // instead.
      const create = write(marked(object, this.execution.document.runId), "create");
      const wasTaken = () => getString(reply.error?.status, "reason") === "AlreadyExists";
      const patch = this.#later(async () => (wasTaken() ? [write(object, "strategic")] : []));
      return [...(await this.#makeNamespace(object, runtime)), create, patch];
    });
    return [prepare, check];
  }

  /** Undefined if the read fails. The write that follows then reports any real error. */
  async #look(query: Query, runtime: Runtime): Promise<JsonMap[] | undefined> {
    return (await runtime.served(query)) && runtime.read(query).catch(() => undefined);
  }

  /** An object without a name stands for the first of this run's that has its labels. */
  #sendToMatch(): Operation[] {
    const { object, source } = this.part;
    const { document, settings } = this.execution;
    const written = queryFor(object);
    const firstIn = ([view]: View[]) =>
      view?.objects.find((one) => runIdOf(one) === document.runId && !isTerminating(one));
    let match: JsonMap | undefined;
    const exists: ObjectCheck = {
      type: "objects",
      source,
      queries: [{ ...written, namespace: written.namespace ?? everyNamespace }],
      judge: (views) => {
        const found = firstIn(views);
        match = found ?? match;
        return found ? "holds" : "pending";
      },
      explain: () => [{ message: `the object has no name, and this run has no ${formatQuery(written)}` }],
    };
    return [
      { ...this.#common, type: "wait", checks: [exists], collectors: [], timeoutMs: settings.checkTimeoutMs },
      this.#later(async (runtime) => {
        const found = queryFor(match ?? {});
        runtime.log(`matched ${formatQuery(found)}`);
        const identity = { name: found.name ?? "", ...(found.namespace && { namespace: found.namespace }) };
        return this.#send({ ...object, metadata: { ...(object.metadata as JsonMap), ...identity } });
      }),
    ];
  }

  async #makeNamespace(object: JsonMap, runtime: Runtime): Promise<Operation[]> {
    const name = namespaceOf(object);
    if (name === "default" || !(await runtime.served(queryFor(object)))?.namespaced) return [];
    const query: Query = { apiVersion: "v1", kind: "Namespace", name };
    const found = await this.#look(query, runtime);
    if (!found || found.some((namespace) => !isTerminating(namespace))) return [];
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name } };
    const create: Operation = { ...this.#common, type: "apply", object: namespace, method: "strategic" };
    if (found.length === 0) return [create];
    // A test that expects a refusal may have just deleted the namespace to get one.
    if (this.part.check) return [];
    return [
      { ...this.#common, type: "wait", checks: [allGone(query, found, this.part.source)], collectors: [] },
      create,
    ];
  }
}
