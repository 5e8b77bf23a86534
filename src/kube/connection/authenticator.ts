// Obtains a user's token or certificate. As in client-go, all connections that use one plugin share one authenticator.

import { readFile } from "node:fs/promises";
import { reasonOf } from "../../util/errors.ts";
import { pauseTimeouts } from "../../util/time.ts";
import { type Access, decodeData } from "./access.ts";
import type { Credential } from "./exec-plugin.ts";

export interface Subscriber {
  /** Ends the subscription. A running plugin is stopped when the last one ends. */
  signal: AbortSignal;
  /** Gets what a slow plugin prints for the user. */
  onWarning?(text: string): void;
  /** Gets each token and key before it is used, to keep it out of the output. */
  onCredential?(value: string): void;
}

const tokenFileLifeMs = 60_000;
const byPlugin = new Map<string, Authenticator>();

export class Authenticator {
  /** The last one obtained, which may have expired. */
  credential?: Credential;
  renewal?: Promise<Credential>;
  readonly #subscribers = new Set<Subscriber>();
  readonly #waiting = new Set<{ signal?: AbortSignal }>();
  readonly #stopping = new AbortController();
  /** After a failure, timeouts keep running. If nobody is there to sign in, each request would wait for 5 min. */
  #hasFailed = false;

  private constructor(private readonly access: Access) {}

  static subscribe(access: Access, subscriber: Subscriber): Authenticator {
    const plugin = pluginOf(access);
    const key = JSON.stringify([plugin, plugin?.provideClusterInfo && access.cluster]);
    const authenticator = byPlugin.get(key) ?? new Authenticator(access);
    if (plugin) byPlugin.set(key, authenticator);
    authenticator.#subscribers.add(subscriber);
    subscriber.signal.addEventListener("abort", () => {
      authenticator.#subscribers.delete(subscriber);
      if (authenticator.#subscribers.size > 0 || !authenticator.renewal) return;
      byPlugin.delete(key);
      authenticator.#stopping.abort();
    });
    return authenticator;
  }

  renew(): Promise<Credential> {
    if (this.renewal) return this.renewal;
    const before = this.credential;
    this.renewal = this.#obtain()
      .then((credential) => (this.credential = credential))
      .finally(() => {
        this.renewal = undefined;
        this.#hasFailed = this.credential === before;
      });
    for (const { signal } of this.#hasFailed ? [] : this.#waiting) pauseTimeouts(signal, this.renewal);
    return this.renewal;
  }

  /** Until `work` settles, no renewal counts against the signal's timeouts. */
  excludeRenewals<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    const waiter = { signal };
    this.#waiting.add(waiter);
    if (this.renewal && !this.#hasFailed) pauseTimeouts(signal, this.renewal);
    return work.finally(() => this.#waiting.delete(waiter));
  }

  async #obtain(): Promise<Credential> {
    const { cluster, user } = this.access;
    if (!isEncrypted(this.access)) return { expiresAt: Infinity };
    const plugin = pluginOf(this.access);
    if (plugin) {
      const { runExecPlugin } = await import("./exec-plugin.ts");
      return runExecPlugin(plugin, cluster, this.#stopping.signal, (text) => {
        for (const listener of new Set([...this.#subscribers].map(({ onWarning }) => onWarning))) listener?.(text);
      });
    }
    const [cert, key] = [user["client-certificate-data"], user["client-key-data"]];
    const certificate = cert && key ? { cert: decodeData(cert), key: decodeData(key) } : undefined;
    if (user.tokenFile) {
      return { token: await this.#readTokenFile(user.tokenFile), certificate, expiresAt: Date.now() + tokenFileLifeMs };
    }
    return { token: user.token ?? user["auth-provider"]?.config["id-token"], certificate, expiresAt: Infinity };
  }

  /** If the file is being replaced, the last token stays in use. */
  async #readTokenFile(file: string): Promise<string> {
    const last = this.credential?.token || this.access.user.token;
    const fallBack = (problem: string) =>
      last || Promise.reject(new Error(`cannot read a token from ${file}: ${problem}`));
    const text = await readFile(file, "utf8").catch((error) => fallBack(reasonOf(error)));
    return text.trim() || fallBack("it is empty");
  }
}

/** As in client-go, the user's credentials never travel unencrypted. */
export const isEncrypted = ({ cluster }: Access) => cluster.server.startsWith("https:");

function pluginOf(access: Access) {
  const { exec, token, tokenFile, username, "client-certificate-data": certificate } = access.user;
  return isEncrypted(access) && !(token || tokenFile || username || certificate) ? exec : undefined;
}
