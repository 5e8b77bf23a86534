import { formatUrl, normalizeUserinfo, parseUrl } from "../../go/url.ts";
import { TemplateError } from "../errors.ts";
import { Dict, typeOf } from "../go/values.ts";
import { type Functions, fn } from "./signature.ts";

export const urls: Functions = {
  urlParse: fn(["string"], (text) => {
    const { rawPath: _rawPath, ...url } = parseUrl(text);
    const hostname = url.host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1");
    return new Dict(Object.entries({ ...url, hostname }));
  }),
  urlJoin: fn(["dict"], ({ entries }) => {
    const part = (key: string) => {
      const value = entries.get(key);
      if (value === undefined || typeof value === "string") return value ?? "";
      throw new TemplateError(`${key} must be a string, not ${typeOf(value)}`);
    };
    return formatUrl({
      scheme: part("scheme"),
      opaque: part("opaque"),
      userinfo: normalizeUserinfo(part("userinfo")),
      host: part("host"),
      path: part("path"),
      query: part("query"),
      fragment: part("fragment"),
    });
  }),
};
