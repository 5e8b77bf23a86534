// GitHub's REST API, one request at a time, as its documentation asks.

import { EnvHttpProxyAgent, request } from "undici";
import type { Json } from "../../data/json.ts";
import { mask } from "../../data/masking.ts";
import { connectOptions, displayUrl } from "../../util/download.ts";
import { attempt, messageOf, UserError } from "../../util/errors.ts";
import { Backoff, formatDuration, sleep } from "../../util/time.ts";
import { count, shorten } from "../../util/words.ts";

export interface ApiOptions {
  url: string;
  token?: string;
  /** The longest wait for a rate limit. */
  maxWaitMs: number;
  say(text: string): void;
  wait?(ms: number): Promise<void>;
}

type Headers = Record<string, string | string[] | undefined>;

interface Reply {
  status: number;
  headers: Headers;
  /** Missing if it was over the size limit. */
  body?: Buffer;
  url: URL;
}

export const maxDownloadBytes = 256 * 2 ** 20;
const maxRedirects = 10;
const maxFaults = 3;
const maxLimitedTries = 8;
const stallMs = 60_000;

export class GitHub {
  readonly #base: URL;
  readonly #dispatcher: EnvHttpProxyAgent;
  #quotaReturnsAt = 0;

  constructor(private readonly options: ApiOptions) {
    const base = URL.canParse(options.url) ? new URL(options.url.replace(/\/*$/, "/")) : undefined;
    if (!base || !/^https?:$/.test(base.protocol))
      throw new UserError(`${displayUrl(options.url)} is not an http or https URL`);
    if (options.token && base.protocol === "http:" && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(base.hostname)) {
      throw new UserError(`the token would cross the network in the clear; use https for ${base.host}`);
    }
    this.#base = base;
    this.#dispatcher = new EnvHttpProxyAgent({ proxyTunnel: false, connect: connectOptions });
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  /** Each page in turn, or none if the thing is gone. */
  async *pages(path: string): AsyncGenerator<Json> {
    const seen = new Set<string>();
    let next: URL | undefined = new URL(path, this.#base);
    while (next && !seen.has(next.href)) {
      seen.add(next.href);
      const reply = await this.#get(next);
      // GitHub refuses the pages past 40,000 runs with status 422, though it links to them.
      if (!reply && seen.size > 1)
        this.options.say(`GitHub gives no more than ${count(seen.size - 1, "page")} of ${path}`);
      if (!reply) return;
      yield this.#jsonOf(reply);
      const link = /<([^>]+)>;\s*rel="next"/.exec(String(reply.headers.link))?.[1];
      next = link === undefined ? undefined : new URL(link, reply.url);
    }
  }

  /** Undefined if it does not exist, or is over the size limit. */
  async bytes(path: string): Promise<Buffer | undefined> {
    return (await this.#get(new URL(path, this.#base)))?.body;
  }

  #jsonOf({ body, url }: Reply): Json {
    const value = attempt(() => JSON.parse(String(body)));
    if (value === undefined) throw new UserError(`${displayUrl(url.href)} did not answer with JSON; check --api-url`);
    return value;
  }

  async #get(url: URL): Promise<Reply | undefined> {
    const [limited, faulty] = [new Backoff(60_000, 3_600_000), new Backoff(500, 30_000)];
    for (let limits = 0, faults = 0; ; ) {
      if (this.#quotaReturnsAt > 0) await this.#waitForLimit(this.#quotaReturnsAt - Date.now());
      const reply = await this.#follow(url).catch(messageOf);
      if (typeof reply !== "string") {
        if (reply.status < 300) return reply;
        if ([404, 410, 422].includes(reply.status)) return undefined;
        if (this.#isLimited(reply)) {
          if (++limits > maxLimitedTries)
            throw new UserError("GitHub's rate limit does not end; run this again later, to resume");
          const asked = Number(reply.headers["retry-after"]) * 1000;
          if (asked >= 0) await this.#waitForLimit(Math.max(asked, this.#quotaReturnsAt - Date.now()));
          else if (this.#quotaReturnsAt === 0) await this.#waitForLimit(limited.next());
          continue;
        }
        // Storage never sees the token. It refuses a link that has expired, and the next try gets a new one.
        if (reply.status < 500 && reply.url.origin === this.#base.origin) throw this.#refusal(reply);
      }
      if (++faults > maxFaults) {
        const reason = typeof reply === "string" ? reply : `it answered with status ${reply.status}`;
        throw new UserError(this.#hidden(`cannot get ${displayUrl(url.href)}: ${reason}; run this again to resume`));
      }
      await (this.options.wait ?? sleep)(faulty.next());
    }
  }

  #isLimited({ status, headers, body }: Reply): boolean {
    const saysSo =
      "retry-after" in headers || headers["x-ratelimit-remaining"] === "0" || /rate limit/i.test(String(body));
    return status === 429 || (status === 403 && saysSo);
  }

  async #waitForLimit(ms: number): Promise<void> {
    const { say, wait = sleep, maxWaitMs, token } = this.options;
    this.#quotaReturnsAt = 0;
    if (ms > maxWaitMs) {
      const advice = token ? "" : "; a token in GITHUB_TOKEN raises the limit";
      throw new UserError(
        `GitHub's rate limit lasts for ${formatDuration(ms)} more; run this again then, to resume${advice}`,
      );
    }
    say(`waiting ${formatDuration(Math.max(ms, 0))} for GitHub's rate limit`);
    await wait(ms);
  }

  #refusal({ status, body, url }: Reply): UserError {
    const message = /"message": *"([^"]*)"/.exec(this.#hidden(String(body)))?.[1];
    const advice = this.options.token
      ? "check that the token is valid and may read the repository's Actions and contents"
      : "put a token that may read the repository's Actions in GITHUB_TOKEN";
    return new UserError(
      `${displayUrl(url.href)} answered with status ${status}${message ? ` (${shorten(message, 200)})` : ""}; ${advice}`,
    );
  }

  #hidden(text: string): string {
    return this.options.token ? text.replaceAll(this.options.token, mask) : text;
  }

  async #follow(first: URL): Promise<Reply> {
    let url = first;
    for (let redirects = 0; redirects <= maxRedirects; redirects++) {
      // Logs and artifacts redirect to storage that is not GitHub's API, and a link could lead anywhere.
      const isApi = url.origin === this.#base.origin;
      const { token } = this.options;
      const { statusCode, headers, body } = await request(url, {
        dispatcher: this.#dispatcher,
        headersTimeout: stallMs,
        bodyTimeout: stallMs,
        headers: {
          "user-agent": "seatrial",
          accept: "application/vnd.github+json",
          "x-github-api-version": "2022-11-28",
          authorization: isApi && token ? `Bearer ${token}` : undefined,
        },
      });
      if (isApi && headers["x-ratelimit-remaining"] === "0" && Number(headers["x-ratelimit-reset"]) > 0) {
        // The time is by GitHub's clock, in whole seconds.
        const leftMs = Number(headers["x-ratelimit-reset"]) * 1000 - (Date.parse(String(headers.date)) || Date.now());
        this.#quotaReturnsAt = Date.now() + Math.max(leftMs, 0) + 1000;
      }
      if (statusCode < 300 || statusCode > 399 || typeof headers.location !== "string") {
        return { status: statusCode, headers, body: await collect(body), url };
      }
      await body.dump();
      url = new URL(headers.location, url);
    }
    throw new Error(`it redirects more than ${maxRedirects} times`);
  }
}

async function collect(body: AsyncIterable<Buffer>): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxDownloadBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
