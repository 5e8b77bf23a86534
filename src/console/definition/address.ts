// Targets as people type them, on a command line or in a file.

export interface Address {
  user?: string;
  host: string;
  port?: number;
}

export const isPort = (port: number) => Number.isInteger(port) && port >= 1 && port <= 65_535;

/** `[user@]host[:port]`, with an IPv6 host in brackets. */
export function parseAddress(text: string): Address | undefined {
  const [, user, bracketed, plain, digits] = /^(?:(\S+)@)?(?:\[([^\s\]]+)\]|([^\s:@/]+))(?::(\d+))?$/.exec(text) ?? [];
  const host = bracketed ?? plain;
  const port = digits === undefined ? undefined : Number(digits);
  return host === undefined || (port !== undefined && !isPort(port)) ? undefined : { user, host, port };
}

export function formatAddress(host: string, port: number): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}
