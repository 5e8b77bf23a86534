// Chooses the proxy for a server, by the rules of Go's httpproxy package.
import { BlockList, isIP } from "node:net";
import { domainToASCII } from "node:url";
import { UserError } from "../../util/errors.ts";
import type { Cluster } from "./access.ts";
import { hostOf, parseAddress, portOf, proxySchemes } from "./address.ts";

export function chooseProxy(cluster: Cluster, env: NodeJS.ProcessEnv): URL | undefined {
  if (cluster["proxy-url"]) return new URL(cluster["proxy-url"]);
  const server = new URL(cluster.server);
  const variable = server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const address = env[variable] || env[variable.toLowerCase()];
  if (!address || isExempt(hostOf(server), portOf(server), env.NO_PROXY || env.no_proxy || "")) return undefined;
  const proxy = parseAddress(address, proxySchemes);
  if (!proxy) throw new UserError(`${variable} must be an http://, https:// or socks5:// URL`);
  return proxy;
}

function isExempt(host: string, port: number, noProxy: string): boolean {
  const rules = ["127.0.0.0/8", "::1", ...noProxy.toLowerCase().split(",")];
  return host === "localhost" || rules.some((rule) => matches(rule.trim(), host, port));
}

function matches(rule: string, host: string, port: number): boolean {
  if (rule === "*") return true;
  const [, network, bits] = /^([^/]+)\/(\d+)$/.exec(rule) ?? [];
  if (network) return isInNetwork(host, network, Number(bits));

  const [, bracketed, plain, rulePort] = /^(?:\[(.+)\]|([^:]*)):(\d*)$/.exec(rule) ?? [];
  const name = bracketed ?? plain ?? rule;
  if (name === "" || (rulePort && rulePort !== String(port))) return false;
  if (isIP(name) || isIP(host)) return isInNetwork(host, name);

  const onlySubdomains = /^\*?\./.test(name);
  const domain = domainToASCII(name.replace(/^\*?\./, ""));
  return domain !== "" && (host.endsWith(`.${domain}`) || (!onlySubdomains && host === domain));
}

function isInNetwork(host: string, network: string, bits?: number): boolean {
  const familyOf = (address: string) => (isIP(address) === 4 ? "ipv4" : "ipv6");
  const width = isIP(network) === 4 ? 32 : 128;
  if (!isIP(host) || !isIP(network) || (bits ?? width) > width) return false;
  // Node would find every IPv4 address in a wide IPv6 network; Go does not.
  if (isIP(host) === 4 && width === 128 && (bits ?? width) < 96) return false;
  const list = new BlockList();
  list.addSubnet(network, bits ?? width, familyOf(network));
  return list.check(host, familyOf(host));
}
