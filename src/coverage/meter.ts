// Measures a run's coverage: of fields from what the engine does, and of rights from the run's events.

import schemas from "virtual:kubernetes-schemas";
import { getString, type JsonMap } from "../data/json.ts";
import { groupOf, nameOf, type Query, queryFor } from "../data/objects.ts";
import type { Client } from "../kube/client.ts";
import { hasStatus, UnservedKindError } from "../kube/errors.ts";
import type { Check } from "../plan/checks.ts";
import type { Apply } from "../plan/plan.ts";
import type { Coverage } from "../record/coverage.ts";
import type { GrantedRule, RunEvent } from "../record/events.ts";
import { messageOf } from "../util/errors.ts";
import { sharedController, withTimeout } from "../util/time.ts";
import { CustomResource } from "./custom-resource.ts";
import { rightsCoverage, type Use } from "./rights.ts";

type Kind = Pick<Query, "apiVersion" | "kind">;

const readMs = 10_000;
const crdKind = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
const keyOf = (group: string, kind: string) => `${group}/${kind.toLowerCase()}`;

/** Nothing here fails a case: what cannot be measured is reported as a gap. */
export class CoverageMeter {
  /** By group and kind. Undefined for a kind that has no CRD. */
  readonly #resources = new Map<string, Promise<CustomResource | undefined>>();
  readonly #controllers = new Map<string, { rules?: GrantedRule[]; used: Use[] }>();
  readonly #cases = new Set<number>();
  readonly #namespaces = new Set<string>();
  readonly #commands = new Set<string>();
  readonly #gaps = new Set<string>();
  readonly #stopping = sharedController();

  /** On a cluster that is the run's own, every object is a case's. On another, only those in the cases' namespaces. */
  constructor(private readonly isOwnCluster: boolean) {}

  readonly onEvent = (event: RunEvent): void => {
    if (event.type === "case-started") this.#namespaces.add(event.namespace);
    if (event.type === "step-started" && event.role === "step") this.#cases.add(event.case);
    if (event.type !== "controller-rights" && event.type !== "permission-used") return;
    const rights = this.#controllers.get(event.controller) ?? { used: [] };
    this.#controllers.set(event.controller, rights);
    if (event.type === "controller-rights") rights.rules = event.rules;
    else rights.used.push(event);
  };

  /** Before the first case, with the CRDs that count even if no case uses them. Those not installed are left out. */
  async start(crds: JsonMap[], client: Client): Promise<void> {
    const follow = (crd: JsonMap) => {
      const [group = "", kind = ""] = [getString(crd, "spec", "group"), getString(crd, "spec", "names", "kind")];
      return this.#follow(keyOf(group, kind), kind, client, false, async () => nameOf(crd));
    };
    await Promise.all(crds.map(follow));
  }

  async wrote({ object: manifest, method, subresource }: Apply, stored: JsonMap, client: Client): Promise<void> {
    if (subresource) return;
    (await this.#followKind(queryFor(stored), client))?.addWrite(manifest, method, stored);
  }

  async held(checks: readonly Check[], client: Client): Promise<void> {
    for (const check of checks) {
      if (check.type === "command") this.ran(check.command.text);
      else for (const read of check.reads?.() ?? []) (await this.#followKind(read, client))?.addRead(read);
    }
  }

  ran(command: string): void {
    if (/\.status\.|--for/.test(command)) this.#commands.add(command);
  }

  async finish(): Promise<Coverage> {
    const resources = (await Promise.all(this.#resources.values())).filter((one) => one !== undefined);
    await Promise.all(
      resources.map((resource) =>
        // A case may have deleted the CRD, and the watch has seen all but the last moment.
        withTimeout(readMs, undefined, (signal) => resource.catchUp(signal)).catch(() => {}),
      ),
    );
    this.#stopping.abort();
    for (const resource of resources) for (const text of this.#commands) resource.addCommand(text);
    const kinds = resources
      .flatMap((resource) => resource.results())
      .sort((a, b) => `${a.kind} ${a.apiVersion}`.localeCompare(`${b.kind} ${b.apiVersion}`, "en"));
    const controllers = [...this.#controllers].map(([name, { rules, used }]) => rightsCoverage(name, rules, used));
    return { cases: this.#cases.size, kinds, controllers, gaps: [...this.#gaps] };
  }

  #followKind(kind: Kind, client: Client): Promise<CustomResource | undefined> | undefined {
    const group = groupOf(kind.apiVersion);
    if (!group.includes(".") || Object.hasOwn(schemas.kinds, kind.apiVersion)) return undefined;
    return this.#follow(keyOf(group, kind.kind), kind.kind, client, true, async (signal) => {
      const { plural } = await client.discovery.find(kind, signal);
      return `${plural}.${group}`;
    });
  }

  #follow(
    key: string,
    kind: string,
    client: Client,
    isLate: boolean,
    crdName: (signal: AbortSignal) => Promise<string>,
  ) {
    const { signal } = this.#stopping;
    const find = async (bounded: AbortSignal) => {
      const crd = await client.get({ ...crdKind, name: await crdName(bounded) }, bounded);
      // It may be installed later. A kind that is served without one never has one.
      if (!crd && !isLate) this.#resources.delete(key);
      return crd;
    };
    const follow = async () => {
      const crd = await withTimeout(readMs, signal, find);
      if (!crd) return undefined;
      const isOfRun = (object: JsonMap) => this.isOwnCluster || this.#namespaces.has(queryFor(object).namespace ?? "");
      const resource = new CustomResource(crd, { client, signal, isOfRun, onGap: (text) => this.#gaps.add(text) });
      await resource.watch(isLate);
      return resource;
    };
    const giveUp = (error: unknown): undefined => {
      if (!hasStatus(error, 403)) this.#resources.delete(key);
      if (!(error instanceof UnservedKindError))
        this.#gaps.add(`the CRD of ${kind} could not be read, so its fields may be missing: ${messageOf(error)}`);
    };
    const following = this.#resources.get(key) ?? follow().catch(giveUp);
    this.#resources.set(key, following);
    return following;
  }
}
