// HTTP to a registry: its scheme, certificates, proxy and redirects.
import { readFileSync } from "node:fs";
import { createSecureContext, rootCertificates } from "node:tls";
import { Agent, type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import { connectOptions, proxyOptions, redirectStatuses } from "../../../util/download.ts";
import { codeOf, messageOf } from "../../../util/errors.ts";
import { PullError } from "./errors.ts";
import { certificateFolders, type ImageSource, isLoopback } from "./sources.ts";
import { filesIn, isReadable } from "./user-files.ts";

export type Reply = Dispatcher.ResponseData & { url: URL; isFromElsewhere: boolean };
export interface Request {
  method: "GET" | "HEAD" | "POST";
  headers?: Record<string, string>;
  authorization?: string;
  body?: string;
}

const maxRedirects = 10;
const timeouts = { headersTimeout: 20_000, bodyTimeout: 60_000 };
const systemBundles = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];

function certificateFiles(registry: string) {
  const folders = certificateFolders(registry);
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env;
  const bundles = [SSL_CERT_FILE ?? "", NODE_EXTRA_CA_CERTS ?? "", ...systemBundles];
  const keyOf = (cert: string) => cert.replace(/cert$/, "key");
  const cert = folders.flatMap((folder) => filesIn(folder, ".cert")).find((file) => isReadable(keyOf(file)));
  const authorities = [...bundles, ...folders.flatMap((folder) => filesIn(folder, ".crt"))].filter(isReadable);
  return { authorities, client: cert && { cert, key: keyOf(cert) } };
}

const isTlsFailure = (error: unknown) => /CERT|SIGNATURE|^ERR_(SSL|TLS)_|^EPROTO$/.test(codeOf(error) ?? "");

function connectionError(url: URL, error: unknown): PullError {
  if (!isTlsFailure(error)) return new PullError("down", `cannot reach ${url.host}: ${messageOf(error)}`);
  const reason = (error as { reason?: string }).reason ?? messageOf(error);
  const remedy = `put its CA in ~/.docker/certs.d/${url.host}/ca.crt, or list it as an insecure registry`;
  return new PullError("failed", `no secure connection to ${url.host}: ${reason}; ${remedy}`);
}

export class Transport {
  readonly #dispatchers = new Map<string, Dispatcher>();
  readonly #plainRegistries = new Set<string>();

  constructor(private readonly signal: AbortSignal) {
    signal.addEventListener("abort", () => {
      for (const dispatcher of this.#dispatchers.values()) void dispatcher.destroy();
    });
  }

  #dispatcher({ registry, isInsecure }: ImageSource, url: URL): Dispatcher {
    const files = isInsecure && url.protocol === "http:" ? undefined : certificateFiles(registry);
    const isDirect = isLoopback(url.host);
    const key = JSON.stringify([files, isInsecure, isDirect]);
    const known = this.#dispatchers.get(key);
    if (known) return known;
    const { authorities = [], client } = files ?? {};
    const secureContext = createSecureContext({
      ca: isInsecure ? [] : [...rootCertificates, ...authorities.map((file) => readFileSync(file))],
      ...(client && { cert: readFileSync(client.cert), key: readFileSync(client.key) }),
    });
    const tls = { secureContext, rejectUnauthorized: !isInsecure };
    const connect = { ...connectOptions, ...tls };
    const dispatcher = isDirect
      ? new Agent({ connect })
      : new EnvHttpProxyAgent({ ...proxyOptions(), connect, requestTls: tls });
    this.#dispatchers.set(key, dispatcher);
    return dispatcher;
  }

  /** Follows redirects. Only the first URL's origin gets the credentials. */
  async send(source: ImageSource, first: URL, { method, headers, authorization, body }: Request): Promise<Reply> {
    let url = first;
    for (let redirects = 0; redirects <= maxRedirects; redirects++) {
      // This also keeps a stranger's registry from aiming us at the services of this machine and its network.
      if (url.protocol !== "https:" && !(source.isInsecure && url.protocol === "http:")) {
        const problem = `${source.registry} points to ${url.protocol}//${url.host}, which is not HTTPS`;
        throw new PullError("failed", `${problem}; only a registry that is listed as insecure may`);
      }
      const isFromElsewhere = url.origin !== first.origin;
      const reply = await request(url, {
        ...timeouts,
        method,
        body,
        dispatcher: this.#dispatcher(source, url),
        signal: this.signal,
        headers: { ...headers, "user-agent": "seatrial", ...(!isFromElsewhere && { authorization }) },
      }).catch((error) => {
        throw connectionError(url, error);
      });
      // A body that nobody reads fails when the dispatcher ends.
      reply.body.on("error", () => {});
      const { location } = reply.headers;
      const isRedirect = redirectStatuses.has(reply.statusCode) && method !== "POST" && typeof location === "string";
      if (!isRedirect || !URL.canParse(location, url.href)) return { ...reply, url, isFromElsewhere };
      await reply.body.dump();
      url = new URL(location, url);
    }
    throw new PullError("failed", `${source.registry} redirects more than ${maxRedirects} times`);
  }

  /** Asks for a path of the source's repository. As in Docker, an insecure registry is tried with TLS first. */
  async ask(source: ImageSource, path: string, options: Request): Promise<Reply> {
    const { registry, repository, basePath = "", isInsecure } = source;
    const host = registry === "docker.io" ? "registry-1.docker.io" : registry;
    const send = (scheme: string) =>
      this.send(source, new URL(`${scheme}://${host}${basePath}/v2/${repository}/${path}`), options);
    if (!isInsecure) return send("https");
    const isPlain = this.#plainRegistries.has(registry);
    return send(isPlain ? "http" : "https").catch(async (error) => {
      const reply = await send(isPlain ? "https" : "http").catch((other) => {
        throw isPlain ? error : other;
      });
      this.#plainRegistries[isPlain ? "delete" : "add"](registry);
      return reply;
    });
  }
}

/** The body, up to a size that no manifest, token or error exceeds. */
export async function readSmall({ body, url }: Reply): Promise<Buffer> {
  const maxMebibytes = 4;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunksOf({ body, url })) {
    size += chunk.length;
    if (size > maxMebibytes * 2 ** 20) throw new PullError("failed", `${url.host} sent over ${maxMebibytes} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function* chunksOf({ body, url }: Pick<Reply, "body" | "url">): AsyncIterable<Buffer> {
  try {
    yield* body;
  } catch (error) {
    throw new PullError("down", `the reply of ${url.host} broke off: ${messageOf(error)}`);
  }
}
