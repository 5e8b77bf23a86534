// What one run of a document knows as it goes: its opa, what it watches, and what it last applied.

import { defaultChecks } from "../../checks/rego/builtins.ts";
import { RegoCheck } from "../../checks/rego/check.ts";
import type { Module } from "../../checks/rego/module.ts";
import { Program, type Tests } from "../../checks/rego/program.ts";
import { formatKeys } from "../../checks/rego/reads.ts";
import { getString, type JsonMap } from "../../data/json.ts";
import { groupOf, isCrd, kindOf, nameOf, queryFor, uidOf } from "../../data/objects.ts";
import { fatalNote } from "../../data/problem.ts";
import type { Operation, Reply } from "../../plan/plan.ts";
import type { Runtime } from "../../plan/runtime.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import { isSkip } from "./bad-reads.ts";
import { Catalog } from "./catalog.ts";
import { checksOf, type Document, type ObjectPart } from "./document.ts";
import type { Fixtures } from "./fixtures.ts";
import { runIdOf } from "./marks.ts";
import { Resources } from "./resources.ts";

export interface Settings {
  /** The path of the opa program. */
  opa: string;
  fixtures: Fixtures;
  policies: Module[];
  params: JsonMap;
  /** Plurals. */
  watch: string[];
  checkTimeoutMs: number;
  preserve?: boolean;
  dryRun?: boolean;
  trace?: boolean;
}

export const namespaceOf = (object: JsonMap): string => queryFor(object).namespace ?? "default";

export class Execution {
  readonly #catalog: Catalog;
  /** The server's replies, by uid. */
  readonly #applied = new Map<string | undefined, JsonMap>();
  #last: JsonMap | undefined;
  #started: Program | undefined;

  constructor(
    readonly document: Document,
    readonly settings: Settings,
  ) {
    const objects = document.parts.flatMap((part) => (part.type === "rego" ? [] : [part.object]));
    const namespaces = objects.map((object) => (kindOf(object) === "Namespace" ? nameOf(object) : namespaceOf(object)));
    this.#catalog = new Catalog(namespaces, settings.watch);
  }

  async start(runtime: Runtime): Promise<void> {
    const { opa, policies, watch } = this.settings;
    runtime.log(`test run ID is ${this.document.runId}`);
    const starting = Program.start({ opa, policies, checks: checksOf(this.document.parts) }, runtime.signal);
    runtime.atEnd(async () => (await starting).stop());
    [this.#started] = await Promise.all([starting, this.#catalog.discover(runtime)]);
    const { plurals } = this.#catalog;
    const installsKinds = this.document.parts.some((part) => part.type === "update" && changesKinds(part.object));
    for (const plural of installsKinds ? [] : watch.filter((one) => !plurals.has(one))) {
      runtime.warn(`--watch ${plural}: the cluster has no such resource${didYouMean(plural, plurals)}`);
    }
  }

  /** The operations that judge the server's reply to an update or a deletion of `sent`. */
  async afterReply(part: ObjectPart, sent: JsonMap, reply: Reply, runtime: Runtime): Promise<Operation[]> {
    const { apiVersion, kind, name = "" } = queryFor(sent);
    const served = await runtime.served({ apiVersion, kind });
    if (served) this.#catalog.noteWritten(served);
    const namespace = served?.namespaced === false ? "" : namespaceOf(sent);
    const latest =
      reply.object ?? (namespace ? { ...sent, metadata: { ...(sent.metadata as JsonMap), namespace } } : sent);
    this.#last = latest;
    if (part.type === "delete") this.#applied.delete(uidOf(latest));
    else if (reply.object) this.#applied.set(uidOf(latest), latest);
    const input = {
      error: reply.error ? { ...reply.error.status, message: reply.error.message } : null,
      latest,
      target: {
        name,
        namespace,
        meta: { group: groupOf(apiVersion), version: apiVersion.split("/").at(-1) ?? "", kind },
      },
    };
    const isGone = part.type === "delete" && getString(input.error, "reason") === "NotFound";
    const isUnjudged = part.check && reply.error && !isGone && overlooksRefusal(this.#program.testsOf(part.check));
    if (part.check && !isUnjudged) return this.check(part.check, runtime, input);
    if (isUnjudged) runtime.log("the $check does not read input.error, so it does not expect a refusal");
    return this.check(defaultChecks[part.type], runtime, input, part.source);
  }

  /** The operations that wait for a module's rules, and then end the document if the rules say so. */
  async check(module: Module, runtime: Runtime, input?: JsonMap, source?: Source): Promise<Operation[]> {
    const tests = this.#program.testsOf(module);
    const params = { ...this.settings.params, "run-id": this.document.runId };
    const data = await Resources.of(tests, this.#catalog, { params, last: this.#last, input }, runtime);
    const check = new RegoCheck(this.#program, tests, {
      data,
      candidates: () => (source ? [] : this.#ownObjects(data.objects)),
      input,
      source,
      fatalNote,
      trace: this.settings.trace,
    });
    const common = { source: check.asyncCheck.source, timeoutMs: this.settings.checkTimeoutMs };
    const conclude = async (): Promise<Operation[]> => {
      const { skip, isFatal, problems } = check.last;
      if (skip === undefined && problems.length === 0) this.#requireTest(module);
      return skip !== undefined || isFatal ? [{ ...common, type: "end-case", skip, onFailure: "stop" }] : [];
    };
    return [
      { ...common, type: "wait", checks: [check.asyncCheck], collectors: [], onFailure: "continue" },
      { ...common, type: "deferred", build: conclude, onFailure: "stop" },
    ];
  }

  get #program(): Program {
    if (!this.#started) throw new Error("the document has not been compiled");
    return this.#started;
  }

  /** Refuses a document that has only skip rules, which would pass whenever it does not skip. */
  #requireTest(justPassed: Module): void {
    const { parts } = this.document;
    if (parts.at(-1)?.check !== justPassed) return;
    if (!parts.every((part) => part.type === "rego" && this.#program.testsOf(part.check).rules.every(isSkip))) return;
    throw new UserError(
      "the document has only skip rules, so it tests nothing; add an error rule",
      parts.at(-1)?.source,
    );
  }

  /** In their newest known versions. */
  #ownObjects(watched: JsonMap[]): JsonMap[] {
    const seen = watched.filter((one) => runIdOf(one) === this.document.runId || this.#applied.has(uidOf(one)));
    return [...new Map([...this.#applied, ...seen.map((object) => [uidOf(object), object] as const)]).values()];
  }
}

/** Whether the check reads something, but not `input.error`. After a refusal it would test only what was sent. */
function overlooksRefusal({ rules, isVolatile }: Tests): boolean {
  const paths = rules.flatMap((rule) => rule.reads()).map(({ keys }) => formatKeys(keys.slice(0, 2)));
  return (isVolatile || paths.length > 0) && !paths.some((path) => ["input", "input[_]", "input.error"].includes(path));
}

function changesKinds(object: JsonMap): boolean {
  return isCrd(queryFor(object)) || object.kind === "APIService";
}
