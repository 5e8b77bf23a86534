// OpenSSH's known_hosts files, as sshd(8) describes them.
import { createHash, createHmac } from "node:crypto";
import { readText } from "../../util/text.ts";
import { matchesWildcards } from "../../util/wildcards.ts";

export interface KnownKey {
  type: string;
  key: Buffer;
  isRevoked: boolean;
}

export function keyFingerprint(key: Uint8Array): string {
  return `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
}

export function knownKeys(file: string, host: string, port: number): KnownKey[] {
  const name = (port === 22 ? host : `[${host}]:${port}`).toLowerCase();
  return readText(file)
    .split("\n")
    .flatMap((line) => {
      const [, marker, hosts = "", type = "", key = ""] =
        /^\s*(?:(@\S+)\s+)?([^\s#@]\S*)\s+(\S+)\s+(\S+)/.exec(line) ?? [];
      // A certificate authority's key vouches for certificates, which the library cannot check.
      if ((marker && marker !== "@revoked") || !names(hosts, name)) return [];
      return { type, key: Buffer.from(key, "base64"), isRevoked: marker !== undefined };
    });
}

function names(hosts: string, name: string): boolean {
  if (hosts.startsWith("|1|")) {
    const [salt = "", hash] = hosts.slice(3).split("|");
    return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
  }
  const matching = hosts
    .toLowerCase()
    .split(",")
    .filter((pattern) => matchesWildcards(pattern.replace(/^!/, ""), name));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith("!"));
}
