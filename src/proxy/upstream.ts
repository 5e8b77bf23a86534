// The API server, as one controller reaches it: signed in as the run, and impersonating the controller's account.
import { type IncomingMessage, type OutgoingHttpHeaders, request as sendHttp } from "node:http";
import { unescape as unescapeUrl } from "node:querystring";
import type { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { getPath, type Json, type JsonMap } from "../data/json.ts";
import type { Access } from "../kube/connection/access.ts";
import { pathPrefixOf } from "../kube/connection/address.ts";
import { Credentials, type Identity, isSameIdentity } from "../kube/connection/credentials.ts";
import { Dialer } from "../kube/connection/dialer.ts";
import type { Reply } from "../kube/connection/exchange.ts";
import { createTransport, type Request } from "../kube/connection/transport.ts";
import { ReplayableError } from "../kube/connection/transport-error.ts";
import { proxyHeaders } from "../kube/connection/tunnel.ts";
import { ApiError } from "../kube/errors.ts";

/** The `Impersonate-` headers of a request. */
export type Impersonation = [name: string, values: string[]][];

const maxReplays = 3;

export class Upstream {
  readonly #credentials: Credentials;
  readonly #send: ReturnType<typeof createTransport>;

  constructor(
    private readonly access: Access,
    closed: AbortSignal,
    onCredential: (value: string) => void,
  ) {
    this.#credentials = new Credentials(access, { signal: closed, onCredential });
    this.#send = createTransport(access, closed);
  }

  /** Repeats only what the controller could not know of: a connection of ours gone stale, or our expired credential. */
  async send(request: Request, as: Impersonation = []): Promise<Reply<Readable>> {
    let identity = await this.#credentials.current();
    for (let tries = 1, mayRenew = true; ; tries++) {
      const reply = await this.#send(request, impersonating(identity, as)).catch((error) => {
        if (!(error instanceof ReplayableError) || tries > maxReplays) throw error;
      });
      if (!reply) continue;
      const renewed: Identity = reply.status === 401 && mayRenew ? await this.#credentials.replace(identity) : identity;
      if (isSameIdentity(renewed, identity)) return reply;
      reply.body.destroy();
      [identity, mayRenew] = [renewed, false];
    }
  }

  /** Starts a request to switch protocols, as exec and port-forward do, on a connection of its own. */
  async upgrade(incoming: IncomingMessage, headers: OutgoingHttpHeaders, as: Impersonation, signal: AbortSignal) {
    const identity = impersonating(await this.#credentials.current(), as);
    const dialer = new Dialer(this.access.cluster, identity.certificate);
    const socket = await dialer.open(["http/1.1"], signal);
    const { server, forwardingProxy: proxy } = dialer;
    const hop = { host: server.host, connection: "Upgrade", upgrade: incoming.headers.upgrade };
    return sendHttp({
      createConnection: () => socket,
      method: incoming.method,
      path: `${proxy ? server.origin : ""}${pathPrefixOf(server)}${incoming.url}`,
      headers: { ...headers, ...identity.headers, ...hop, ...(proxy && proxyHeaders(proxy)) },
    }).end();
  }

  /** The server would check only that the run may impersonate, so we ask it whether the controller may. */
  async authorize(as: Impersonation, signal: AbortSignal): Promise<void> {
    for (const attributes of as.flatMap(([name, values]) => values.map((value) => impersonated(name, value)))) {
      const spec = { resourceAttributes: { verb: "impersonate", ...attributes } };
      const path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
      const reply = await this.send({ method: "POST", path, body: JSON.stringify({ spec }), signal });
      if (getPath((await json(reply.body)) as Json, "status", "allowed") === true) continue;
      const { resource, group, name } = attributes;
      const refusal = `User "${this.access.user.as}" cannot impersonate resource "${resource}" in API group "${group}"`;
      const status = { kind: "Status", apiVersion: "v1", status: "Failure", reason: "Forbidden", code: 403 };
      throw new ApiError(403, { ...status, message: `${resource} "${name}" is forbidden: ${refusal}` });
    }
  }
}

function impersonating(identity: Identity, as: Impersonation): Identity {
  if (as.length === 0) return identity;
  const own = Object.entries(identity.headers).filter(([name]) => !name.startsWith("impersonate-"));
  return { ...identity, headers: Object.fromEntries([...own, ...as]) };
}

function impersonated(header: string, name: string): JsonMap {
  const [, what = "", extra = ""] = /^impersonate-([a-z]+)-?(.*)$/.exec(header) ?? [];
  const [, namespace, account] = (what === "user" && /^system:serviceaccount:([^:]+):([^:]+)$/.exec(name)) || [];
  if (namespace && account) return { group: "", resource: "serviceaccounts", namespace, name: account };
  if (what === "user" || what === "group") return { group: "", resource: `${what}s`, name };
  const resource: JsonMap =
    what === "uid" ? { resource: "uids" } : { resource: "userextras", subresource: unescapeUrl(extra) };
  return { group: "authentication.k8s.io", ...resource, name };
}
