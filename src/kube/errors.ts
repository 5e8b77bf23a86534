import { getString, isMap, type Json, type JsonMap, parseJson } from "../data/json.ts";
import type { Query } from "../data/objects.ts";
import { UserError } from "../util/errors.ts";
import { TimeoutError } from "../util/time.ts";
import { shorten } from "../util/words.ts";
import { TransportError } from "./connection/connection.ts";

/** The server's refusal. */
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
  try {
    return parseJson(text);
  } catch {
    return null;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

const storageTrouble =
  /^(Internal error occurred: )?(etcdserver: (?!request is too large)|rpc error: code = (Unavailable|DeadlineExceeded))/;

/** Whether the trouble lies on the way to the server, or in its load, rather than in the request. */
export function isOutage(error: unknown): boolean {
  if (error instanceof TransportError) return !error.permanent;
  // The server's own 500 can be its last word on a request, unless it is about its storage. A gateway's never is.
  if (hasStatus(error, 500)) return error.reply?.kind !== "Status" || storageTrouble.test(error.message);
  return error instanceof TimeoutError || hasStatus(error, 429, 502, 503, 504);
}

/** The object is no longer the one with the UID or version that the request named. */
export function isPreconditionFailure(error: unknown): boolean {
  return hasStatus(error, 409) && /precondition/i.test(error.message);
}

/** Whether a write that failed so may have been carried out all the same. */
export function mayHaveLanded(error: unknown): boolean {
  if (error instanceof TransportError) return error.sent;
  return error instanceof ApiError ? error.status >= 500 : !(error instanceof UserError);
}
