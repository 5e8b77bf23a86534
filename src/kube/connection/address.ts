import { unescape as percentDecode } from "node:querystring";

const defaultPorts: Record<string, number> = { "http:": 80, "https:": 443, "socks5:": 1080, "socks5h:": 1080 };

export const serverSchemes = ["https:", "http:"];
export const proxySchemes = Object.keys(defaultPorts);

/** Reads a URL, or a bare `host:port` as plain HTTP, as Go's clients do. */
export function parseAddress(text: string, schemes: readonly string[]): URL | undefined {
  const whole = text.includes("://") ? text : `http://${text}`;
  if (!URL.canParse(whole)) return undefined;
  const url = new URL(whole);
  return schemes.includes(url.protocol) && url.hostname !== "" ? url : undefined;
}

/** The host name, without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

export function portOf(url: URL): number {
  return Number(url.port || defaultPorts[url.protocol]);
}

/** What goes before every API path, such as Rancher's `/k8s/clusters/ID`. */
export function pathPrefixOf(url: URL): string {
  return url.pathname.replace(/\/$/, "");
}

/** The URL without the parts that can hold credentials. */
export function printable(url: URL): string {
  return `${url.protocol}//${url.host}${pathPrefixOf(url)}`;
}

export interface Login {
  username: string;
  password: string;
}

export function loginOf({ username, password }: URL): Login | undefined {
  return username || password ? { username: percentDecode(username), password: percentDecode(password) } : undefined;
}

export function basicAuthorization({ username, password }: Login): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}
