import { getString, isMap, type Json, type JsonMap, parseJson } from "../data/json.ts";
import type { Query } from "../data/objects.ts";
import { attempt, UserError } from "../util/errors.ts";
import { TimeoutError } from "../util/time.ts";
import { shorten } from "../util/words.ts";
import { TransportError } from "./connection/transport-error.ts";

/** An error status from the server. */
export class ApiError extends UserError {
  readonly status: number;
  readonly reason: string;
  /** The Status object, if the server sent one. */
  readonly reply?: JsonMap;
  /** The object that it is about. A 404 without one is about the path. */
  readonly objectName?: string;

  constructor(status: number, body: string | Json) {
    const reply = typeof body === "string" ? parseOrNull(body) : body;
    const text = typeof body === "string" && !isMap(reply) ? shorten(body.trim(), 200) : "";
    super(getString(reply, "message") || `the server answered ${status}${text ? `: ${text}` : ""}`);
    this.status = status;
    this.reply = isMap(reply) ? reply : undefined;
    this.reason = getString(reply, "reason") ?? "";
    this.objectName = getString(reply, "details", "name");
  }
}

export class UnservedKindError extends UserError {}

/** The Status that the server gives for a missing object. */
export function notFound({ kind, name = "" }: Query): JsonMap {
  return { code: 404, reason: "NotFound", message: `${kind} "${name}" not found`, details: { name } };
}

export function parseOrNull(text: string): Json {
  return attempt(() => parseJson(text)) ?? null;
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

const etcdFailure =
  /^(Internal error occurred: )?(etcdserver: (?!request is too large)|rpc error: code = (Unavailable|DeadlineExceeded))/;

/** Whether the error is transient: caused by the network or the server's load, and not by the request. */
export function isOutage(error: unknown): boolean {
  if (error instanceof TransportError) return !error.permanent;
  // A 500 is transient if it comes from a gateway or from etcd. The API server's own may be final.
  if (hasStatus(error, 500)) return error.reply?.kind !== "Status" || etcdFailure.test(error.message);
  return error instanceof TimeoutError || hasStatus(error, 429, 502, 503, 504);
}

/** The object is no longer the one with the UID or version that the request named. */
export function isPreconditionFailure(error: unknown): boolean {
  return hasStatus(error, 409) && /precondition/i.test(error.message);
}

/** Whether a write that failed with this error may still have taken effect. */
export function mayHaveTakenEffect(error: unknown): boolean {
  if (error instanceof TransportError) return error.sent;
  return error instanceof ApiError ? error.status >= 500 : !(error instanceof UserError);
}

/** For `catch`: a kind that the cluster does not serve counts as nothing found. */
export function unlessUnserved(error: unknown): undefined {
  if (!(error instanceof UnservedKindError)) throw error;
}
