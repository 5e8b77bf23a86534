// Decides where a manifest or a blob comes from: a loaded image, a registry or the cache.
import { scryptSync } from "node:crypto";
import { digestOf, type ImageCache } from "./cache.ts";
import type { Credentials } from "./credentials.ts";
import { PullError } from "./errors.ts";
import { type Manifest, manifestTypes, parseManifest } from "./manifest.ts";
import { formatReference, isDigest, type Reference } from "./reference.ts";
import { RegistryClient } from "./registry-client.ts";
import { type ImageSource, isLoopback, sourcesOf } from "./sources.ts";
import { chunksOf, readSmall } from "./transport.ts";

export interface PullerOptions {
  cache: ImageCache;
  loaded: ImageCache;
  offline?: boolean;
  log(line: string): void;
  signal: AbortSignal;
}

const headers = { accept: manifestTypes.join(", ") };
const repositoryOf = ({ registry, repository }: Reference) => `${registry}/${repository}`;

/** A name that took a pod's credentials is known only with those, so that a pod without them fails offline too. */
function cacheKey(name: string, pod?: Credentials): string {
  return pod?.basic ? `${name} ${scryptSync(pod.basic, name, 16).toString("hex")}` : name;
}

async function manifestIn(cache: ImageCache, digest: string | undefined): Promise<Manifest | undefined> {
  return digest && isDigest(digest) ? parseManifest(digest, await cache.manifest(digest)) : undefined;
}

export class Puller {
  readonly #client: RegistryClient;
  /** By repository: who last had its manifest, and so has its blobs. */
  readonly #lastSources = new Map<string, ImageSource>();
  readonly #downloads = new Map<string, Promise<string>>();

  constructor(private readonly options: PullerOptions) {
    this.#client = new RegistryClient(options.signal);
  }

  /** The first source that works. The last is the registry itself, so its kind of failure is the one that counts. */
  async #fromSources<T>(reference: Reference, work: (source: ImageSource) => Promise<T>, first?: ImageSource) {
    const others = (await sourcesOf(reference)).filter(
      (source) => !first || repositoryOf({ ...reference, ...source }) !== repositoryOf({ ...reference, ...first }),
    );
    const failures: { error: PullError; isMirror: boolean }[] = [];
    for (const source of first ? [first, ...others] : others) {
      try {
        // A registry on this machine is where a new build is pushed, and it needs no network.
        if (this.options.offline && !isLoopback(source.registry)) {
          throw new PullError("down", `--offline forbids a download from ${source.registry}`);
        }
        return await work(source);
      } catch (error) {
        if (!(error instanceof PullError)) throw error;
        failures.push({ error, isMirror: source.isMirror });
      }
    }
    const kind = failures.find(({ isMirror }) => !isMirror)?.error.kind ?? "failed";
    throw new PullError(kind, failures.map(({ error }) => error.message).join("; "));
  }

  async #download(source: ImageSource, version: string, pod?: Credentials): Promise<Manifest> {
    const reply = await this.#client.read(source, `manifests/${version}`, { method: "GET", headers }, pod);
    const bytes = await readSmall(reply);
    const digest = isDigest(version) ? digestOf(bytes, version) : digestOf(bytes);
    const manifest = parseManifest(digest, bytes);
    if (!manifest) throw new PullError("failed", `${source.registry} sent no OCI or Docker schema 2 manifest`);
    if (isDigest(version) && digest !== version) throw new PullError("failed", `the content does not match ${version}`);
    await this.options.cache.putManifest(digest, bytes);
    return manifest;
  }

  /** What a name stands for now. The registry is asked even for a digest, since it decides who may pull. */
  async resolve(reference: Reference, pod?: Credentials): Promise<Manifest> {
    const { cache, loaded, log } = this.options;
    const name = formatReference(reference);
    const loadedDigest = await loaded.digest(name);
    if (loadedDigest !== undefined) {
      const manifest = await manifestIn(loaded, loadedDigest);
      if (!manifest) throw new PullError("failed", "loading this image has not finished");
      return manifest;
    }
    const key = cacheKey(name, pod);
    const privateKey = `${name} private`;
    const ask = async (source: ImageSource) => {
      // Docker Hub does not count HEAD against its rate limit.
      const reply = await this.#client.read(source, `manifests/${reference.version}`, { method: "HEAD", headers }, pod);
      const told = isDigest(reference.version) ? reference.version : String(reply.headers["docker-content-digest"]);
      if (told !== (await cache.digest(key))) await cache.forget(key);
      const manifest =
        (await manifestIn(cache, told)) ??
        (await this.#download(source, isDigest(told) ? told : reference.version, pod));
      this.#lastSources.set(repositoryOf(reference), source);
      await cache.putDigest(key, manifest.digest);
      if (pod) await cache.putDigest(privateKey, "");
      return manifest;
    };
    try {
      return await this.#fromSources(reference, ask);
    } catch (error) {
      if (error instanceof PullError && error.kind === "missing") await cache.forget(key);
      if (!(error instanceof PullError && error.kind === "down")) throw error;
      const known = await manifestIn(cache, await cache.digest(key));
      if (!known && (await cache.digest(privateKey)) !== undefined) {
        throw new PullError("refused", `${error.message}; the cached copy needs the imagePullSecrets that pulled it`);
      }
      if (!known) throw error;
      log(`${name}: using the cached ${known.digest}: ${error.message}`);
      return known;
    }
  }

  /** A manifest by its digest. */
  async manifest(reference: Reference, pod?: Credentials): Promise<Manifest> {
    const { cache, loaded } = this.options;
    const { version } = reference;
    const known = (await manifestIn(loaded, version)) ?? (await manifestIn(cache, version));
    const first = this.#lastSources.get(repositoryOf(reference));
    return known ?? this.#fromSources(reference, (source) => this.#download(source, version, pod), first);
  }

  /** The blob's file. A download goes on when its request ends, so that the next attempt gains from it. */
  blob(reference: Reference, pod?: Credentials): Promise<string> {
    const { cache } = this.options;
    const { version } = reference;
    const fetch = async (source: ImageSource) =>
      cache.putBlob(version, chunksOf(await this.#client.read(source, `blobs/${version}`, { method: "GET" }, pod)));
    const key = JSON.stringify([reference, pod]);
    const download =
      this.#downloads.get(key) ??
      cache
        .blob(version)
        .then((file) => file ?? this.#fromSources(reference, fetch, this.#lastSources.get(repositoryOf(reference))))
        .finally(() => this.#downloads.delete(key));
    this.#downloads.set(key, download);
    return download;
  }
}
