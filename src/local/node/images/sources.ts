// Where an image comes from: the user's mirrors and then its registry, by Docker's and podman's settings.
import { lookup } from "node:dns/promises";
import { BlockList, isIP } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { z } from "zod";
import { UserError } from "../../../util/errors.ts";
import { formatReference, isDigest, parseReference, type Reference } from "./reference.ts";
import { configHome, filesIn, isReadable, readSettings } from "./user-files.ts";

export interface ImageSource {
  registry: string;
  repository: string;
  /** What a mirror's URL has before `/v2`. */
  basePath?: string;
  /** It may speak plain HTTP, or have any certificate. */
  isInsecure: boolean;
  isMirror: boolean;
}

const daemonSchema = z.object({
  "registry-mirrors": z.array(z.url()).nullish(),
  "insecure-registries": z.array(z.string()).nullish(),
});

const place = { location: z.string().default(""), insecure: z.boolean().default(false) };
const tableSchema = z.object({
  ...place,
  prefix: z.string().optional(),
  blocked: z.boolean().optional(),
  "mirror-by-digest-only": z.boolean().optional(),
  mirror: z.array(z.object({ ...place, "pull-from-mirror": z.string().optional() })).default([]),
});
type Table = z.infer<typeof tableSchema> & { file: string };

const hostnameOf = (registry: string) => new URL(`https://${registry}`).hostname.replace(/^\[|\]$/g, "");

export const isLoopback = (registry: string) => /^(localhost|127(\.\d+){3}|::1)$/.test(hostnameOf(registry));

function dockerSettings() {
  const folders = [join(configHome(), "docker"), join(homedir(), ".docker"), "/etc/docker"];
  const all = folders.map((folder) => readSettings(join(folder, "daemon.json"), daemonSchema, JSON.parse));
  return {
    mirrors: all.flatMap((one) => one?.["registry-mirrors"] ?? []).map((url) => new URL(url)),
    insecure: all
      .flatMap((one) => one?.["insecure-registries"] ?? [])
      .map((entry) => entry.replace(/^https?:\/\//, "")),
  };
}

/** Each entry is a registry or a range of addresses. */
async function isListed(registry: string, entries: string[]): Promise<boolean> {
  if (entries.includes(registry)) return true;
  const ranges = new BlockList();
  const familyOf = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");
  for (const [address = "", bits] of entries.map((entry) => entry.split("/"))) {
    if (isIP(address) && bits) ranges.addSubnet(address, Number(bits), familyOf(address));
  }
  if (ranges.rules.length === 0) return false;
  const found = await lookup(hostnameOf(registry), { all: true }).catch(() => []);
  return found.some(({ address }) => ranges.check(address, familyOf(address)));
}

/** By prefix. A later file replaces the table of an earlier one. */
function podmanTables(): Map<string, Table> {
  const [system, own] = ["/etc/containers/registries.conf", join(configHome(), "containers/registries.conf")];
  const main = process.env.CONTAINERS_REGISTRIES_CONF || (isReadable(own) ? own : system);
  const dropIns = (main === own ? [own] : [system, own]).flatMap((file) => filesIn(`${file}.d`, ".conf"));
  const schema = z.object({ registry: z.array(tableSchema).default([]) });
  return new Map(
    [main, ...dropIns].flatMap((file) =>
      (readSettings(file, schema, parseToml)?.registry ?? []).map(
        (table) => [(table.prefix || table.location).replace(/\/+$/, ""), { ...table, file }] as const,
      ),
    ),
  );
}

/** The start of the name that the prefix stands for. */
function matchOf(prefix: string, reference: Reference): string | undefined {
  const host = hostnameOf(reference.registry);
  if (prefix.startsWith("*.")) return host.endsWith(prefix.slice(1)) ? host : undefined;
  const name = formatReference(reference);
  const boundary = prefix.includes("/") ? /^([/:@]|$)/ : /^\//;
  return name.startsWith(prefix) && boundary.test(name.slice(prefix.length)) ? prefix : undefined;
}

function podmanSources(reference: Reference): ImageSource[] {
  const [best] = [...podmanTables()]
    .filter(([prefix]) => matchOf(prefix, reference))
    .sort(([a], [b]) => b.length - a.length);
  if (!best) return [{ ...reference, isInsecure: false, isMirror: false }];
  const [prefix, table] = best;
  const { file } = table;
  if (table.blocked) throw new UserError(`${prefix} is blocked`, { file });
  const matched = matchOf(prefix, reference) ?? "";
  const unfit = isDigest(reference.version) ? "tag-only" : "digest-only";
  const mirrors = table.mirror.filter(
    (mirror) => (table["mirror-by-digest-only"] ? "digest-only" : mirror["pull-from-mirror"]) !== unfit,
  );
  return [...mirrors, table].map((one) => {
    const location = one.location.replace(/\/+$/, "") || matched;
    const moved = parseReference(location + formatReference(reference).slice(matched.length));
    if (!moved) throw new UserError(`the location "${location}" does not make an image name`, { file });
    return { ...moved, isInsecure: one.insecure, isMirror: one !== table };
  });
}

/** In the order to try them. The files are read each time, so that a kept cluster follows changes. */
export async function sourcesOf(reference: Reference): Promise<ImageSource[]> {
  const docker = dockerSettings();
  const hubMirrors = (reference.registry === "docker.io" ? docker.mirrors : []).map((url) => ({
    registry: url.host,
    repository: reference.repository,
    basePath: url.pathname.replace(/\/(v2\/?)?$/, ""),
    isInsecure: url.protocol === "http:",
    isMirror: true,
  }));
  return Promise.all(
    [...hubMirrors, ...podmanSources(reference)].map(async (source) => ({
      ...source,
      isInsecure:
        source.isInsecure || isLoopback(source.registry) || (await isListed(source.registry, docker.insecure)),
    })),
  );
}

/** The folders with a registry's CA certificates (`*.crt`) and client certificates (`*.cert` and `*.key`). */
export function certificateFolders(registry: string): string[] {
  const own = [join(configHome(), "docker"), join(homedir(), ".docker"), join(configHome(), "containers")];
  return [...own, "/etc/docker", "/etc/containers"].map((folder) => join(folder, "certs.d", registry));
}
