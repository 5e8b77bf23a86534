// Which headers cross the proxy.
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from "node:http";

const hopByHop = /^(:.*|connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings)$/;
// We sign in for the controller, and read answers only if they are not compressed.
const ours = /^(host|authorization|impersonate-.*|accept-encoding|content-length|expect)$/;

const without = (headers: NodeJS.Dict<string | string[]>, ...patterns: RegExp[]): OutgoingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !patterns.some((pattern) => pattern.test(name))));

export const requestHeaders = (request: IncomingMessage) => without(request.headersDistinct, hopByHop, ours);

export function responseHeaders(headers: IncomingHttpHeaders): OutgoingHttpHeaders {
  // Node joins repeated headers with commas, and some clients read one warning a line.
  const warning = headers.warning?.match(/\d{3} \S+ "(?:[^"\\]|\\.)*"/g);
  return without({ ...headers, ...(warning && { warning }) }, hopByHop);
}

export const impersonationOf = ({ headersDistinct }: IncomingMessage): [string, string[]][] =>
  Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    name.startsWith("impersonate-") ? [[name, values]] : [],
  );

/** Asks for JSON, which we can read, wherever the client would take it. One that takes only protobuf gets that. */
export function preferringJson(accept = ""): string {
  const types = accept.split(",").map((type) => type.trim());
  const readable = types.filter((type) => !/protobuf|cbor/.test(type));
  const isSameShape = (type: string) => /;as=\w+/.exec(type)?.[0] === /;as=\w+/.exec(types[0] ?? "")?.[0];
  return readable.some(isSameShape) ? readable.join(", ") || "*/*" : accept;
}
