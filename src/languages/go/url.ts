// URLs as Go reads them. The WHATWG parser would lower-case hosts, drop default ports and resolve dots.
import { isIPv6 } from "node:net";
import { GoError, unsupported } from "./errors.ts";
import { cut, hex } from "./text.ts";

export interface Url {
  scheme: string;
  /** What follows the scheme when no slash does, as in `mailto:a@b`. */
  opaque: string;
  /** Still escaped, unlike the host, path and fragment. */
  userinfo: string;
  host: string;
  path: string;
  /** The path as it was written. */
  rawPath?: string;
  query: string;
  fragment: string;
}

const mustEscape = {
  query: /[^\w.~ -]/g,
  user: /[^\w.~$&+,;=-]/g,
  host: /[^\w.~!$&'()*+,;=:[\]<>"-]/g,
  path: /[^\w.~$&+,/:;=@-]/g,
  fragment: /[^\w.~$&+,/:;=?@!()*-]/g,
};

function escapePart(text: string, part: keyof typeof mustEscape): string {
  return text.replace(mustEscape[part], (byte) => `%${hex(byte.charCodeAt(0), 2).toUpperCase()}`);
}

export function escapeQuery(text: string): string {
  return escapePart(text, "query").replaceAll(" ", "+");
}

// A URL may hold a password, so no message repeats it.
function invalid(why: string): GoError {
  return new GoError(`the URL ${why}`);
}

export function unescapePart(text: string): string {
  if (/%(?![\da-f]{2})/i.test(text)) throw invalid("has a % without two hexadecimal digits");
  return text.replace(/%(..)/g, (_escape, digits) => String.fromCharCode(Number.parseInt(digits, 16)));
}

export function normalizeUserinfo(userinfo: string): string {
  if (/[^\w.:~!$&'()*+,;=%@-]/.test(userinfo)) throw invalid("has a character in its user part that must be escaped");
  const parts = cut(userinfo, ":").filter((part) => part !== undefined);
  return parts.map((part) => escapePart(unescapePart(part), "user")).join(":");
}

function readHost(host: string, scheme: string): string {
  if (host.includes("[")) {
    const address = /^\[([^\]]*)\](?::\d*)?$/.exec(host)?.[1] ?? "";
    if (address.includes("%")) throw unsupported("IPv6 zones");
    if (!isIPv6(address)) throw invalid("has no IPv6 address between its brackets");
    return host;
  }
  const colon = scheme === "http" || scheme === "https" ? host.indexOf(":") : host.lastIndexOf(":");
  if (colon >= 0 && /\D/.test(host.slice(colon + 1))) throw invalid("has a port that is not a number");
  const plain = host.replace(/%25|%[89a-f][\da-f]|[\x80-\xff]/gi, "");
  if (escapePart(plain, "host") !== plain) throw invalid("has a character that no host may have");
  return unescapePart(host);
}

export function parseUrl(text: string): Url {
  const [reference, fragment = ""] = cut(text, "#");
  if (/[^ -~\x80-\xff]/.test(reference)) throw invalid("has a control character");
  const scheme = /^[a-z][a-z\d+.-]*(?=:)/i.exec(reference)?.[0].toLowerCase() ?? "";
  const [rest, query = ""] = cut(reference.slice(scheme ? scheme.length + 1 : 0), "?");
  const url = { scheme, opaque: "", userinfo: "", host: "", path: "", query, fragment: unescapePart(fragment) };
  if (scheme && !rest.startsWith("/")) return { ...url, opaque: rest };
  if (/^[^/]*:/.test(rest)) throw invalid("has a colon but no scheme");
  if (!rest.startsWith("//") || (!scheme && rest.startsWith("///")))
    return { ...url, path: unescapePart(rest), rawPath: rest };

  const [authority] = cut(rest.slice(2), "/");
  const at = authority.lastIndexOf("@");
  return {
    ...url,
    userinfo: at < 0 ? "" : normalizeUserinfo(authority.slice(0, at)),
    host: readHost(authority.slice(at + 1), scheme),
    path: unescapePart(rest.slice(2 + authority.length)),
    rawPath: rest.slice(2 + authority.length),
  };
}

/** As it was written, if that is a valid way to escape it. */
export function escapedPathOf({ path, rawPath = path }: Url): string {
  return /^[\w.~$&+,/:;=@!'()*[\]%-]*$/.test(rawPath) ? rawPath : escapePart(path, "path");
}

export function formatUrl({ scheme, opaque, userinfo, host, path, query, fragment }: Url): string {
  const escapedPath = path === "*" ? path : escapePart(path, "path");
  let body = escapedPath;
  if (opaque) {
    body = opaque;
  } else if (host || userinfo || (scheme && path)) {
    const slash = host && path && !path.startsWith("/") ? "/" : "";
    body = `//${userinfo && `${userinfo}@`}${escapePart(host, "host")}${slash}${escapedPath}`;
  } else if (/^[^/]*:/.test(escapedPath)) {
    body = `./${escapedPath}`;
  }
  return (
    (scheme && `${scheme}:`) + body + (query && `?${query}`) + (fragment && `#${escapePart(fragment, "fragment")}`)
  );
}
