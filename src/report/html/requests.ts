// The controllers' requests, as the timeline's lane `requests`, with repeats folded.
import { STATUS_CODES } from "node:http";
import { formatQuery } from "../../data/objects.ts";
import type { ControllerRequest, Permission } from "../../record/events.ts";
import { append } from "../../util/collections.ts";
import { count, listSome } from "../../util/words.ts";
import type { Tone } from "./model.ts";
import type { TimelineEntry } from "./timeline.ts";

/** Its times count from the start of the run. */
export type TimedRequest = ControllerRequest & { to: number; origin?: string };

interface Fold {
  request: TimedRequest;
  likeness: string;
  /** How many like requests came just before it, and were not folded into it. */
  streak: number;
  /** The server took a later request of the same sort. */
  isOvercome?: boolean;
}

// Like writes with other values are each shown, until they look like a loop.
const maxStreak = 5;
const maxPauseMs = 2000;
// A quicker request is drawn as an instant.
const minBarMs = 500;

export const isTaken = ({ code }: ControllerRequest): boolean => code >= 100 && code < 400;

/** To look for an object that is not there is how a controller learns to create it. */
export const isRoutine = ({ code, verb }: ControllerRequest): boolean => code === 404 && /^(get|delete)$/.test(verb);

export const isWrite = ({ verb }: Permission): boolean => !/^(get|list|watch)$/.test(verb);

/** As kubectl writes it: `deployments.apps/status`. */
export function formatResource({ group, resource }: Pick<Permission, "group" | "resource">): string {
  return group ? resource.replace(/(?=\/)|$/, () => `.${group}`) : resource;
}

export class Requests {
  readonly #folds: Fold[] = [];
  readonly #latest = new Map<string, Fold>();
  readonly #refused = new Map<string, Fold[]>();

  add(request: TimedRequest): void {
    const { origin, controller, verb, group, resource, namespace, name, code, message, notes } = request;
    const key = JSON.stringify([origin, controller, verb, group, resource, namespace, name]);
    const likeness = JSON.stringify([code, message, notes, pathsOf(request.changes), pathsOf(request.ignored)]);
    const last = this.#latest.get(key);
    // A refused request is tried again ever more slowly.
    const isRepeat = last?.likeness === likeness && (!isTaken(request) || request.from - last.request.to <= maxPauseMs);
    if (isRepeat && (last.streak >= maxStreak || valuesOf(request) === valuesOf(last.request))) {
      last.request = { ...request, from: last.request.from, count: (last.request.count ?? 1) + (request.count ?? 1) };
      return;
    }
    const fold = { request, likeness, streak: isRepeat ? last.streak + 1 : 0 };
    this.#folds.push(fold);
    this.#latest.set(key, fold);
    if (isTaken(request)) {
      for (const refused of this.#refused.get(key) ?? []) refused.isOvercome = true;
      this.#refused.delete(key);
    } else append(this.#refused, key, fold);
  }

  entries(): TimelineEntry[] {
    return this.#folds.map(entryOf);
  }
}

const pathsOf = (changes: ControllerRequest["changes"]) => changes?.map(({ path }) => path);
const valuesOf = ({ changes = [], ignored = [] }: ControllerRequest) =>
  JSON.stringify([...changes, ...ignored].map(({ after }) => after));

function entryOf({ request, isOvercome }: Fold): TimelineEntry {
  const { controller, origin, verb, resource, kind, namespace, name, from, to, code, changes, ignored } = request;
  const times = request.count ?? 1;
  const [, subresource] = resource.split("/");
  const what = kind ?? formatResource({ ...request, resource: resource.replace(/\/.*/, "") });
  const action = `${verb}${subresource ? ` ${subresource}` : ""} by ${controller}`;
  const outcome = outcomeOf(request);
  return {
    ...{ lane: "requests", origin, from, changes, ignored },
    subject: formatQuery({ apiVersion: "", kind: what, namespace, name }),
    to: times > 1 || to - from >= minBarMs ? to : from,
    tone: toneOf(request, isOvercome),
    message: `${action}${outcome && `: ${outcome}`}${times > 1 ? ` (${times} times)` : ""}`,
    reason: code === 0 ? "no answer" : `${code} ${STATUS_CODES[code] ?? ""}`.trim(),
    notes: [
      ...(request.message ? [request.message] : []),
      ...(request.notes ?? []).map((note) => `Warning: ${note}`),
      ...(isOvercome && !isRoutine(request) ? ["A later try succeeded."] : []),
    ],
    locator: {
      ...{ controller, resource: formatResource(request) },
      ...(kind && { kind }),
      ...(name && { name }),
      ...(namespace && { namespace }),
    },
  };
}

function outcomeOf(request: ControllerRequest): string {
  const { code, verb, changes, ignored = [] } = request;
  const lost = ignored.length > 0 ? [`${count(ignored.length, "field")} ignored`] : [];
  if (code === 0) return "no answer";
  if (!isTaken(request)) return isRoutine(request) ? "not found" : `refused, ${STATUS_CODES[code] ?? code}`;
  if (code === 201 && verb !== "create") return ["created", ...lost].join(", ");
  const changed = changes?.length ? `${listSome(pathsOf(changes) ?? [], 3)} changed` : "nothing changed";
  return [...(changes && /^(update|patch)$/.test(verb) ? [changed] : []), ...lost].join(", ");
}

function toneOf(request: ControllerRequest, isOvercome = false): Tone {
  const { code, changes, ignored, notes, verb } = request;
  if (isRoutine(request) || (code === 409 && isOvercome)) return "muted";
  if (!isTaken(request)) return isOvercome || code === 409 ? "warning" : "error";
  if (ignored?.length || notes?.length) return "warning";
  return changes?.length === 0 && /^(update|patch)$/.test(verb) ? "muted" : "info";
}
