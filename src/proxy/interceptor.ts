// The place where faults come between a controller and the API server.
import type { Readable } from "node:stream";
import type { Reply } from "../kube/connection/exchange.ts";
import type { Request } from "../kube/connection/transport.ts";
import type { Tap } from "./observer.ts";
import type { RequestInfo } from "./request-info.ts";

/** A request on its way. */
export interface Passage {
  info: RequestInfo;
  request: Request & { signal: AbortSignal };
  tap: Tap;
  /** Sends a request with the controller's rights. Nobody hears of it. */
  send(request: Request): Promise<Reply<Readable>>;
}

export type Answer = Reply<AsyncIterable<Buffer> | Iterable<Buffer>>;

export interface Interceptor {
  /** Comes first, and may delay the request. Gives the kind that it is about. */
  admit(info: RequestInfo, signal: AbortSignal): Promise<string | undefined>;
  /** Gives nothing to have the connection broken. An ApiError that it throws is sent as the answer. */
  answer(passage: Passage): Promise<Answer | undefined>;
}
