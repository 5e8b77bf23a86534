// What one run of a document knows as it goes: its opa, what it watches, and what it last applied.
import { defaultChecks } from "../../checks/rego/builtins.ts";
import { RegoCheck } from "../../checks/rego/check.ts";
import { type Module, sourceOfName } from "../../checks/rego/module.ts";
import { Program, type Tests } from "../../checks/rego/program.ts";
import type { Entry } from "../../checks/rego/store.ts";
import type { Source } from "../../data/errors.ts";
import type { Json, JsonMap } from "../../data/json.ts";
import { groupOf, isCrd, queryFor, uidOf } from "../../data/objects.ts";
import { didYouMean } from "../../data/spelling.ts";
import type { Operation, Reply } from "../../plan/plan.ts";
import type { Runtime } from "../../plan/runtime.ts";
import { checksOf, type Document, type ObjectPart } from "./document.ts";
import type { Fixtures } from "./fixtures.ts";
import { runIdOf } from "./marks.ts";
import { paramsEntry } from "./params.ts";
import { Resources, requireUnserved } from "./resources.ts";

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

export const fatalNote = "this is fatal, so the rest of the document does not run";

export const namespaceOf = (object: JsonMap): string => queryFor(object).namespace ?? "default";

export class Execution {
  readonly document: Document;
  readonly settings: Settings;
  readonly #resources: Resources;
  readonly #params: Entry;
  /** The server's replies, by uid. */
  readonly #applied = new Map<string | undefined, JsonMap>();
  #last: Entry | undefined;
  #started: Program | undefined;
  #kindsMayHaveChanged = false;

  constructor(document: Document, settings: Settings) {
    this.document = document;
    this.settings = settings;
    const namespaces = document.parts.flatMap((part) => (part.type === "rego" ? [] : namespaceOf(part.object)));
    this.#resources = new Resources([...new Set(namespaces)]);
    this.#params = paramsEntry({ ...settings.params, "run-id": document.runId });
  }

  async start(runtime: Runtime): Promise<void> {
    const { opa, policies, watch } = this.settings;
    runtime.log(`test run ID is ${this.document.runId}`);
    const starting = Program.start(
      { opa, policies, checks: checksOf(this.document.parts) },
      runtime.warn,
      runtime.signal,
    );
    runtime.atEnd(async () => (await starting).stop());
    [this.#started] = await Promise.all([starting, this.#discover(runtime)]);
    const { plurals } = this.#resources;
    const installsKinds = this.document.parts.some((part) => part.type === "update" && changesKinds(part.object));
    for (const plural of installsKinds ? [] : watch.filter((one) => !plurals.has(one))) {
      requireUnserved(plural, runtime);
      runtime.warn(
        `--watch ${plural} is ignored, since the cluster has no such resource${didYouMean(plural, plurals)}`,
      );
    }
  }

  /** The operations that judge the server's reply to an update or a deletion of `sent`. */
  async afterReply(part: ObjectPart, sent: JsonMap, reply: Reply, runtime: Runtime): Promise<Operation[]> {
    const { apiVersion, kind, name = "" } = queryFor(sent);
    const served = await runtime.served({ apiVersion, kind });
    if (served) await this.#resources.watch(served, runtime);
    this.#kindsMayHaveChanged ||= changesKinds(sent);
    const namespace = served?.namespaced === false ? "" : namespaceOf(sent);
    const latest =
      reply.object ?? (namespace ? { ...sent, metadata: { ...(sent.metadata as JsonMap), namespace } } : sent);
    this.#last = [["resources", "applied", "last"], latest];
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
    if (part.check) return this.check(part.check, runtime, input);
    return this.check(defaultChecks[part.type], runtime, input, part.source);
  }

  /** The operations that wait for a module's rules, and then end the document if the rules say so. */
  async check(module: Module, runtime: Runtime, input?: Json, source?: Source): Promise<Operation[]> {
    const program = this.#started;
    if (!program) throw new Error("the document has not been compiled");
    const tests = program.testsOf(module);
    if (tests.rules.length === 0) return [];
    // A default check looks at no kinds, and a row of CRDs is not worth a discovery each.
    if (this.#kindsMayHaveChanged && !source) await this.#discover(runtime);
    this.#warnOfUnwatched(tests, runtime);
    const { queries, entries } = this.#resources.select(tests.reads);
    const check = new RegoCheck(program, tests, {
      queries,
      data: (views) => [this.#params, ...entries(views), ...(this.#last ? [this.#last] : [])],
      suspects: () => (source ? [] : this.#ownObjects()),
      input,
      source,
      fatalNote,
      trace: this.settings.trace,
    });
    const common = { source: check.probe.source, timeoutMs: this.settings.checkTimeoutMs };
    const conclude = async (): Promise<Operation[]> => {
      const { skip, isFatal } = check.last;
      return skip !== undefined || isFatal ? [{ ...common, type: "end-case", skip, onFailure: "stop" }] : [];
    };
    return [
      { ...common, type: "wait", checks: [check.probe], collectors: [], onFailure: "continue" },
      { ...common, type: "deferred", build: conclude, onFailure: "stop" },
    ];
  }

  async #discover(runtime: Runtime): Promise<void> {
    this.#kindsMayHaveChanged = false;
    await this.#resources.discover(runtime);
    await Promise.all(this.settings.watch.map((plural) => this.#resources.watchPlural(plural, runtime)));
  }

  /** In their newest known versions. */
  #ownObjects(): JsonMap[] {
    const seen = this.#resources.objects.filter((object) => runIdOf(object) === this.document.runId);
    return [...new Map([...this.#applied, ...seen.map((object) => [uidOf(object), object] as const)]).values()];
  }

  #warnOfUnwatched({ module, ownReads }: Tests, runtime: Runtime): void {
    const { plurals } = this.#resources;
    const named = ownReads.flatMap((keys) => keys.slice(0, 2).find((key) => key && plurals.has(key)) ?? []);
    for (const plural of new Set(named.filter((one) => !this.#resources.isWatched(one)))) {
      const message = `${plural} are not watched, so this Rego sees none; pass --watch ${plural}`;
      runtime.warn(message, sourceOfName(module, plural));
    }
    for (const key of new Set(
      ownReads.flatMap(([first, second = ""]) => (first && !plurals.has(second) ? first : [])),
    )) {
      const hint = plurals.has(key) || this.#resources.hasNamespace(key) ? "" : didYouMean(key, plurals);
      if (hint) runtime.warn(`the cluster has no resource "${key}"${hint}`, sourceOfName(module, key));
    }
  }
}

function changesKinds(object: JsonMap): boolean {
  return isCrd(queryFor(object)) || object.kind === "APIService";
}
