// containerd's mirror for every registry: the read-only half of the distribution API, served from the host's network.
// Pods can reach it too. So it passes on nothing but manifests, and blobs that have been checked against their digest.
import { createReadStream } from "node:fs";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { cacheDirectory } from "../../../process/binaries/catalog.ts";
import { ImageCache, loadedImages } from "./cache.ts";
import type { Credentials } from "./credentials.ts";
import { describeError, PullError } from "./errors.ts";
import type { Puller } from "./puller.ts";
import { canonicalRegistry, formatReference, isDigest, isValid, type Reference } from "./reference.ts";

export interface MirrorOptions {
  /** The cluster's own, which pods cannot see. */
  folder: string;
  offline?: boolean;
  log(line: string): void;
  signal: AbortSignal;
}

interface Pull {
  kind: string;
  reference: Reference;
  /** From the pod's imagePullSecrets. */
  pod?: Credentials;
}

// containerd 2 waits 30 s for the headers of a reply.
const headersAfterMs = 20_000;

function parsePull({ url = "", headers }: IncomingMessage): Pull | undefined {
  const [, repository = "", kind = "", version = "", query] =
    /^\/v2\/([^?]+)\/(manifests|blobs)\/([^/?]+)\?(.*)$/.exec(url) ?? [];
  const reference = { registry: canonicalRegistry(new URLSearchParams(query).get("ns") ?? ""), repository, version };
  if (!isValid(reference) || (kind === "blobs" && !isDigest(version))) return undefined;
  const [, basic] = /^Basic ([\w+/=]+)$/.exec(headers.authorization ?? "") ?? [];
  return { kind, reference, pod: basic ? { basic } : undefined };
}

/** A reply to HEAD has no body, so the message is also the reason phrase, which containerd puts in the pod's Events. */
function refuse(response: ServerResponse, status: number, message: string): void {
  const challenge = status === 401 && { "www-authenticate": 'Basic realm="seatrial"' };
  const reason = message.replace(/[^ -~]+/g, " ").slice(0, 1000);
  response.writeHead(status, reason, { "content-type": "application/json", ...challenge });
  response.end(JSON.stringify({ errors: [{ code: status === 404 ? "NAME_UNKNOWN" : "UNKNOWN" }] }));
}

/** 401 makes containerd send the pod's credentials. After a second 401 it would try them five times more. */
function statusOf(error: unknown, { pod }: Pull): number {
  const kind = error instanceof PullError ? error.kind : "failed";
  return { missing: 404, failed: 502, down: 502, refused: pod ? 403 : 401 }[kind];
}

async function serve(puller: Puller, { kind, reference, pod }: Pull, isHead: boolean, response: ServerResponse) {
  if (kind === "manifests") {
    // A pull starts with HEAD, and goes on by digest.
    const isStart = isHead || !isDigest(reference.version);
    const { digest, mediaType, bytes } = await puller[isStart ? "resolve" : "manifest"](reference, pod);
    const headers = { "content-type": mediaType, "content-length": bytes.length, "docker-content-digest": digest };
    return void response.writeHead(200, headers).end(bytes);
  }
  response.setHeader("content-type", "application/octet-stream");
  const timer = setTimeout(() => response.flushHeaders(), headersAfterMs);
  const file = await puller.blob(reference, pod).finally(() => clearTimeout(timer));
  await pipeline(createReadStream(file, { highWaterMark: 2 ** 20 }), response);
}

export function createMirror({ folder, offline, log, signal }: MirrorOptions): RequestListener {
  let puller: Promise<Puller> | undefined;
  async function startPuller() {
    const cache = new ImageCache(join(cacheDirectory(), "images"));
    const { Puller } = await import("./puller.ts");
    if (!offline) await cache.prune();
    return new Puller({ cache, loaded: loadedImages(folder), offline, log, signal });
  }

  return async (request, response) => {
    const isHead = request.method === "HEAD";
    if (!isHead && request.method !== "GET") return refuse(response, 405, "this mirror is read-only");
    const pull = parsePull(request);
    // containerd looks among the blobs for a digest that it could not resolve. That must not get it past a refusal.
    if (!pull || (isHead && pull.kind === "blobs")) return refuse(response, 404, "Not Found");
    try {
      puller ??= startPuller();
      await serve(await puller, pull, isHead, response);
    } catch (error) {
      if (!signal.aborted) log(`${formatReference(pull.reference)}: ${describeError(error)}`);
      if (response.headersSent) response.destroy();
      else refuse(response, statusOf(error, pull), describeError(error));
    }
  };
}
