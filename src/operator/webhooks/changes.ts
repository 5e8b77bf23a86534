// What we did to a cluster's webhooks, and how to take it back. A dead webhook can refuse every request.

import { type JsonMap, stringifyJson } from "../../data/json.ts";
import { formatQuery, type Query } from "../../data/objects.ts";
import { retry } from "../../kube/retry.ts";
import { findOnPath } from "../../process/path.ts";
import { undoIfAbandoned } from "../../process/reaper.ts";
import { messageOf } from "../../util/errors.ts";
import type { OperatorContext } from "../context.ts";

const undoMs = 10_000;

export class Changes {
  readonly #pending = new Map<string, { query: Query; patch?: JsonMap; callOff?: () => void }>();
  #undone: Promise<void> = Promise.resolve();

  constructor(private readonly context: OperatorContext) {}

  /** Called before the change, whose reply may be lost. The undo is `patch`, or else to delete the object. */
  note(query: Query, patch?: JsonMap): void {
    const key = formatQuery(query);
    if (this.#pending.has(key)) return;
    const { kubeconfig, path } = this.context;
    const kubectl = findOnPath("kubectl", path);
    const action = patch ? ["patch", "--type=merge", "--patch", stringifyJson(patch)] : ["delete"];
    const options = [`--kubeconfig=${kubeconfig}`, "--request-timeout=10s"];
    const command = kubectl && [kubectl, ...action, ...options, "--", query.kind, query.name ?? ""];
    this.#pending.set(key, { query, patch, callOff: command ? undoIfAbandoned(command) : undefined });
  }

  /** Has its own time limit, as it follows an interrupt too. Never rejects. */
  undo(): Promise<void> {
    const { client, warn } = this.context;
    const changes = [...this.#pending.values()];
    this.#pending.clear();
    const undoing = changes.map(async ({ query, patch, callOff }) => {
      await retry(undoMs, undefined, (signal) =>
        patch ? client.patch(query, patch, { signal }) : client.delete(query, {}, signal),
      ).catch((error) => warn(`${formatQuery(query)} may still call a webhook that has ended: ${messageOf(error)}`));
      callOff?.();
    });
    this.#undone = Promise.all([this.#undone, ...undoing]).then(() => {});
    return this.#undone;
  }
}
