// Who deleted an object. The API server does not say, so it is told from what else the run recorded.
import { append } from "../../util/collections.ts";
import type { PageCase } from "./model.ts";
import { isTaken, type TimedRequest } from "./requests.ts";
import type { TimelineEntry } from "./timeline.ts";

// Each kind has a watch of its own, so an owner's deletion may be seen after that of what it owns.
const maxLagMs = 2000;

const keyOf = (origin: string | undefined, namespace: string | undefined, object: string) =>
  `${origin} ${namespace ?? ""} ${object}`;

export class Deletions {
  readonly #held: { entry: TimelineEntry; createdAt: number }[] = [];
  readonly #createdAt = new Map<string, number>();
  /** When each object was deleted, or was marked for it. */
  readonly #endedAt = new Map<string, number[]>();
  readonly #requests = new Map<string, TimedRequest[]>();
  /** By case: what it logged that may tell of a deletion. */
  readonly #said = new Map<number, { at: number; text: string }[]>();

  /** Says whether it is a deletion, which is held back until the rest is known. */
  take(entry: TimelineEntry): boolean {
    const { lane, origin, reason, from, changes, locator: { kind, name, namespace } = {} } = entry;
    if (lane !== "objects") return false;
    const key = keyOf(origin, namespace, `${kind} ${name}`);
    if (reason === "Created") this.#createdAt.set(key, from);
    else if (reason === "Deleted" || changes?.some(({ path }) => path === "metadata.deletionTimestamp"))
      append(this.#endedAt, key, from);
    if (reason !== "Deleted" || entry.message !== "deleted") return false;
    this.#held.push({ entry, createdAt: this.#createdAt.get(key) ?? -Infinity });
    this.#createdAt.delete(key);
    return true;
  }

  onRequest(request: TimedRequest): void {
    const { verb, origin, namespace, kind, name } = request;
    if (verb === "delete" && isTaken(request))
      append(this.#requests, keyOf(origin, namespace, `${kind} ${name}`), request);
  }

  onLog(id: number, at: number, text: string): void {
    for (const [line] of text.matchAll(/^(deleted \S+ .*|\S+ "\S+" (force )?deleted\b.*)$/gm))
      append(this.#said, id, { at, text: line });
  }

  entries(cases: PageCase[]): TimelineEntry[] {
    const byId = new Map(cases.map((one) => [one.id, one]));
    return this.#held.map(({ entry, createdAt }) => ({
      ...entry,
      message: `deleted${this.#agent(entry, createdAt, byId.get(entry.owner ?? -1))}`,
    }));
  }

  #agent({ origin, from, locator = {} }: TimelineEntry, createdAt: number, one: PageCase | undefined): string {
    const { kind = "", name, namespace, owner } = locator;
    const inItsLife = (at: number) => at >= createdAt && at <= from + maxLagMs;
    const requests = this.#requests.get(keyOf(origin, namespace, `${kind} ${name}`));
    // The request may be sent before the watch has told of the creation, but is never sent after the deletion.
    const request = requests?.findLast((sent) => sent.to >= createdAt && sent.from <= from);
    if (request) return ` by ${request.controller}`;
    const namesIt = (text: string) =>
      [`deleted ${kind} ${name}`, `deleted ${kind} ${namespace}/${name}`].includes(text) ||
      (text.split(/[. ]/, 1)[0] === kind.toLowerCase() && text.includes(` "${name}" `));
    if (this.#said.get(one?.id ?? -1)?.some(({ at, text }) => inItsLife(at) && namesIt(text))) return " by the test";
    const hasEnded = (where: string | undefined, object: string) =>
      this.#endedAt.get(keyOf(origin, where, object))?.some(inItsLife);
    if (owner && (hasEnded(namespace, owner) || hasEnded(undefined, owner))) return ` with its owner, ${owner}`;
    const step = one?.attempts.flat().findLast((started) => started.from <= from);
    if (step?.role === "cleanup") return " in the case's cleanup";
    if (hasEnded(undefined, `Namespace ${namespace}`)) return " with its namespace";
    return owner ? `; it belonged to ${owner}` : ", and the cluster does not say by whom";
  }
}
