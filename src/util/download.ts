import { unescape as percentDecode } from "node:querystring";
import { codeOf, messageOf, UserError } from "./errors.ts";
import { formatDuration } from "./time.ts";

export interface DownloadOptions {
  signal?: AbortSignal;
  maxBytes: number;
  onProgress?(bytes: number, total?: number): void;
  /** How long the server may send nothing. Default 30 s. */
  stallMs?: number;
}

const maxRedirects = 10;
export const redirectStatuses = new Set([301, 302, 303, 307, 308]);

/** A URL without the parts that carry passwords and tokens. */
export function displayUrl(url: string): string {
  // A password with an unescaped `/`, `?` or `#` makes a URL that does not parse.
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  const whole = parsed?.host ? `${parsed.protocol}//${parsed.host}${parsed.pathname}` : undefined;
  return whole ?? url.replace(/^(\w+:\/\/)?.*@/s, "$1").replace(/[?#].*/s, "");
}

function basicAuthorization({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString("base64")}`;
}

function parseHttpUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new Error(`${base ? "it redirects to what is" : "it is"} not an http or https URL`);
}

// Node gives each address of a host but the last only 250 ms, which a far server can miss.
export const connectOptions = { autoSelectFamily: true, autoSelectFamilyAttemptTimeout: 2500 };

/** curl and Go take a bare `host:port`, so people write it. */
function proxyFrom(variable: string): string | undefined {
  const value = process.env[variable] || process.env[variable.toUpperCase()];
  return !value || value.includes("://") ? value : `http://${value}`;
}

/** For undici's EnvHttpProxyAgent. */
export function proxyOptions() {
  // Many proxies refuse CONNECT to port 80, so plain HTTP is forwarded, as curl and Go do.
  return { httpProxy: proxyFrom("http_proxy"), httpsProxy: proxyFrom("https_proxy"), proxyTunnel: false };
}

/** The bytes at a URL, through the proxy that HTTP_PROXY, HTTPS_PROXY and NO_PROXY name. */
export async function* download(url: string, options: DownloadOptions): AsyncIterable<Uint8Array> {
  const { signal, maxBytes, stallMs = 30_000 } = options;
  const { EnvHttpProxyAgent, request } = await import("undici");
  const tooLarge = () => new Error(`it is larger than the limit of ${maxBytes} bytes`);
  let dispatcher: InstanceType<typeof EnvHttpProxyAgent> | undefined;
  try {
    dispatcher = new EnvHttpProxyAgent({ ...proxyOptions(), connect: connectOptions });
    let target = parseHttpUrl(url);
    for (let redirects = 0; redirects <= maxRedirects; redirects++) {
      const { statusCode, headers, body } = await request(target, {
        dispatcher,
        signal,
        headersTimeout: stallMs,
        bodyTimeout: stallMs,
        headers: { "user-agent": "seatrial", authorization: basicAuthorization(target) },
      });
      // Ending the dispatcher fails any body that was not read to its end.
      body.on("error", () => {});
      if (redirectStatuses.has(statusCode) && typeof headers.location === "string") {
        const next = parseHttpUrl(headers.location, target);
        if (next.origin === target.origin && !next.username) {
          Object.assign(next, { username: target.username, password: target.password });
        }
        target = next;
        continue;
      }
      if (statusCode < 200 || statusCode > 299) throw new Error(`the server answered with status ${statusCode}`);
      const total = Number(headers["content-length"]) || undefined;
      if (total && total > maxBytes) throw tooLarge();
      let bytes = 0;
      for await (const chunk of body) {
        bytes += chunk.length;
        if (bytes > maxBytes) throw tooLarge();
        options.onProgress?.(bytes, total);
        yield chunk;
      }
      return;
    }
    throw new Error(`it redirects more than ${maxRedirects} times`);
  } catch (error) {
    signal?.throwIfAborted();
    const stalled = /^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(codeOf(error) ?? "");
    const reason = stalled ? `the server sent nothing for ${formatDuration(stallMs)}` : messageOf(error);
    throw new UserError(`cannot download ${displayUrl(url)}: ${reason}`);
  } finally {
    await dispatcher?.destroy();
  }
}
