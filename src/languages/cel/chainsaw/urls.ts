import { CelScalar, celFunc } from "@bufbuild/cel";
import { append } from "../../../util/collections.ts";
import { GoError } from "../../go/errors.ts";
import { cut, decodeUtf8, encodeUtf8 } from "../../go/text.ts";
import { escapedPathOf, formatUrl, parseUrl, type Url, unescapePart } from "../../go/url.ts";
import { method } from "../functions/method.ts";
import { opaqueType } from "../functions/opaque.ts";
import { giveUp, spend } from "../limits.ts";

const { BOOL, DYN, STRING } = CelScalar;
const { type, wrap, unwrap } = opaqueType<Url>(
  "kubernetes.URL",
  (left, right) => formatUrl(left) === formatUrl(right) && escapedPathOf(left) === escapedPathOf(right),
);

function tryParse<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof GoError)) throw error;
    return error.message.startsWith("the URL") ? undefined : giveUp(error.message);
  }
}

/** Whether a request could ask for it: it is absolute or a path, and its `#` starts no fragment. */
export function isRequestUrl(text: string): boolean {
  spend(text.length);
  const absolute = text.startsWith("/") ? `s:/x${text}` : text;
  return text === "*" || !!tryParse(() => parseUrl(encodeUtf8(absolute.replaceAll("#", "^"))))?.scheme;
}

function hostAndPort({ host }: Url): [string, string] {
  const [, name = host, port = ""] = /^(.*):(\d*)$/s.exec(host) ?? [];
  return [name.replace(/^\[(.*)\]$/s, "$1"), port];
}

/** A pair that cannot be read is left out, as in Go. */
function queryOf({ query }: Url): Map<string, string[]> {
  const values = new Map<string, string[]>();
  for (const pair of query.split("&").filter((part) => part !== "" && !part.includes(";"))) {
    const parts = cut(pair.replaceAll("+", " "), "=");
    const [key, value] = tryParse(() => parts.map((part) => decodeUtf8(unescapePart(part ?? "")))) ?? [];
    if (key !== undefined && value !== undefined) append(values, key, value);
  }
  return values;
}

const parts: Record<string, (url: Url) => string> = {
  getScheme: ({ scheme }) => scheme,
  getHost: ({ host }) => host,
  getHostname: (url) => hostAndPort(url)[0],
  getPort: (url) => hostAndPort(url)[1],
  getEscapedPath: escapedPathOf,
};

export const urlFunctions = [
  celFunc("isURL", [STRING], BOOL, isRequestUrl),
  celFunc("url", [STRING], DYN, (text) => {
    const url = isRequestUrl(text) ? tryParse(() => parseUrl(encodeUtf8(text))) : undefined;
    if (!url) throw new Error("url() needs an absolute URL or a path");
    return wrap(url);
  }),
  ...Object.entries(parts).map(([name, part]) => method(name, [type], (url) => decodeUtf8(part(unwrap(url))))),
  method("getQuery", [type], (url) => queryOf(unwrap(url))),
];
