// Who we are to the server: headers and a client certificate, renewed when they expire or are turned down.
import { readFile } from "node:fs/promises";
import type { OutgoingHttpHeaders } from "node:http";
import { messageOf, reasonOf } from "../../util/errors.ts";
import { type Access, decodeData, type User } from "./access.ts";
import { basicAuthorization, loginOf } from "./address.ts";
import type { ClientCertificate } from "./dialer.ts";
import { TransportError } from "./transport-error.ts";

/** What a source of credentials gives. */
export interface Secret {
  token?: string;
  certificate?: ClientCertificate;
  /** By the wall clock, which is what plugins speak of. */
  expiresAt: number;
}

export interface Identity {
  /** Authorization and impersonation. */
  headers: OutgoingHttpHeaders;
  certificate?: ClientCertificate;
  expiresAt: number;
}

export interface CredentialOptions {
  /** Ends a plugin that is running. */
  signal?: AbortSignal;
  onWarning?(text: string): void;
  /** Gets each token and key that is obtained, to keep it out of the output. */
  onCredential?(value: string): void;
}

const tokenFileLifeMs = 60_000;

export class Credentials {
  readonly #access: Access;
  readonly #options: CredentialOptions;
  #identity?: Identity;
  #renewal?: Promise<Identity>;
  #lastFileToken?: string;

  constructor(access: Access, options: CredentialOptions = {}) {
    this.#access = access;
    this.#options = options;
    this.#lastFileToken = access.user.token;
  }

  /** Answers at once while the last identity holds. */
  current(): Identity | Promise<Identity> {
    if (!this.#renewal && this.#identity && Date.now() < this.#identity.expiresAt) return this.#identity;
    return this.#renew();
  }

  /** After a 401. All requests that were turned down with the same identity share one renewal. */
  replace(rejected: Identity): Identity | Promise<Identity> {
    return this.#identity === rejected ? this.#renew() : this.current();
  }

  #renew(): Promise<Identity> {
    this.#renewal ??= this.#obtain().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  async #obtain(): Promise<Identity> {
    const { cluster, user, server } = this.#access;
    const url = new URL(cluster.server);
    try {
      // As in client-go, the user's credentials never travel unencrypted.
      const encrypted = url.protocol === "https:";
      const { token, ...rest } = encrypted ? await this.#readSecret() : { token: undefined, expiresAt: Infinity };
      for (const value of [token, "certificate" in rest && rest.certificate?.key])
        if (value) this.#options.onCredential?.(value);
      const login =
        encrypted && user.username ? { username: user.username, password: user.password ?? "" } : loginOf(url);
      const authorization = token ? `Bearer ${headerValue(token, "the token")}` : login && basicAuthorization(login);
      this.#identity = { ...rest, headers: { ...(authorization && { authorization }), ...impersonationHeaders(user) } };
      return this.#identity;
    } catch (error) {
      // What has worked before may well work again.
      throw new TransportError(`cannot get credentials for ${server}: ${messageOf(error)}`, {
        permanent: !this.#identity,
      });
    }
  }

  async #readSecret(): Promise<Secret> {
    const { cluster, user } = this.#access;
    const [cert, key] = [user["client-certificate-data"], user["client-key-data"]];
    const certificate = cert && key ? { cert: decodeData(cert), key: decodeData(key) } : undefined;
    if (user.tokenFile) {
      return { token: await this.#readTokenFile(user.tokenFile), certificate, expiresAt: Date.now() + tokenFileLifeMs };
    }
    if (user.exec && !user.token && !user.username && !certificate) {
      const { runExecPlugin } = await import("./exec-plugin.ts");
      return runExecPlugin(user.exec, cluster, this.#options);
    }
    return { token: user.token ?? user["auth-provider"]?.config["id-token"], certificate, expiresAt: Infinity };
  }

  /** A file caught while it is being replaced leaves the last token in use. */
  async #readTokenFile(file: string): Promise<string> {
    let problem = "it is empty";
    try {
      this.#lastFileToken = (await readFile(file, "utf8")).trim() || this.#lastFileToken;
    } catch (error) {
      problem = reasonOf(error);
    }
    if (!this.#lastFileToken) throw new Error(`cannot read a token from ${file}: ${problem}`);
    return this.#lastFileToken;
  }
}

export function isSameIdentity(a: Identity, b: Identity): boolean {
  return a.headers.authorization === b.headers.authorization && a.certificate?.cert === b.certificate?.cert;
}

function impersonationHeaders(user: User): OutgoingHttpHeaders {
  const headers: Record<string, string[]> = {};
  const add = (name: string, values: string | string[] = []) => {
    for (const value of [values].flat()) {
      headers[name] = [...(headers[name] ?? []), headerValue(value, "a name to impersonate")];
    }
  };
  add("impersonate-user", user.as);
  add("impersonate-uid", user["as-uid"]);
  add("impersonate-group", user["as-groups"]);
  for (const [key, values] of Object.entries(user["as-user-extra"] ?? {})) {
    add(`impersonate-extra-${key.replace(/[^\w!#$&'*+.^`|~-]/gu, percentEncode).toLowerCase()}`, values);
  }
  return headers;
}

function percentEncode(character: string): string {
  return Buffer.from(character).toString("hex").replace(/../g, "%$&");
}

/** Node writes a byte for each character, and the server reads UTF-8. */
function headerValue(text: string, what: string): string {
  if (/\p{Cc}/u.test(text.trim())) throw new Error(`${what} holds a line break or another control character`);
  return Buffer.from(text.trim()).toString("latin1");
}
