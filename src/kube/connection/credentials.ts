// One connection's headers and client certificate, renewed when they expire or are rejected.

import type { OutgoingHttpHeaders } from "node:http";
import { messageOf } from "../../util/errors.ts";
import type { Access, User } from "./access.ts";
import { basicAuthorization, loginOf } from "./address.ts";
import { Authenticator, isEncrypted, type Subscriber } from "./authenticator.ts";
import type { Credential } from "./exec-plugin.ts";
import { TransportError } from "./transport-error.ts";

export interface Identity extends Credential {
  /** Authorization and impersonation. */
  headers: OutgoingHttpHeaders;
}

export class Credentials {
  readonly authenticator: Authenticator;
  #last?: { credential: Credential; identity: Identity };

  constructor(
    private readonly access: Access,
    private readonly options: Subscriber,
  ) {
    this.authenticator = Authenticator.subscribe(access, options);
  }

  /** Returns at once while the last credential is valid. */
  current(): Identity | Promise<Identity> {
    const { credential, renewal } = this.authenticator;
    return !renewal && credential && Date.now() < credential.expiresAt ? this.#identityFor(credential) : this.#renew();
  }

  /** The last identity, even if it has expired. Starts a renewal if one is due, and does not wait for it. */
  latest(): Identity | Promise<Identity> {
    const current = this.current();
    if (current instanceof Promise) current.catch(() => {});
    return this.#last?.identity ?? current;
  }

  /** After a 401. All requests that were rejected with the same credential share one renewal. */
  replace(rejected: Identity): Identity | Promise<Identity> {
    const isCurrent = this.#last?.identity === rejected && this.#last.credential === this.authenticator.credential;
    return isCurrent ? this.#renew() : this.current();
  }

  async #renew(): Promise<Identity> {
    return this.#identityFor(await this.authenticator.renew().catch((error) => this.#fail(error)));
  }

  #identityFor(credential: Credential): Identity {
    if (this.#last?.credential === credential) return this.#last.identity;
    const { cluster, user } = this.access;
    const { token, certificate } = credential;
    for (const value of [token, certificate?.key]) if (value) this.options.onCredential?.(value);
    const { username, password = "" } = user;
    const login = username && isEncrypted(this.access) ? { username, password } : loginOf(new URL(cluster.server));
    try {
      const authorization = token ? `Bearer ${headerValue(token, "the token")}` : login && basicAuthorization(login);
      const headers = { ...(authorization && { authorization }), ...impersonationHeaders(user) };
      this.#last = { credential, identity: { ...credential, headers } };
      return this.#last.identity;
    } catch (error) {
      return this.#fail(error);
    }
  }

  #fail(error: unknown): never {
    // What has worked before may work again.
    const permanent = !this.#last;
    throw new TransportError(`cannot get credentials for ${this.access.server}: ${messageOf(error)}`, { permanent });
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
