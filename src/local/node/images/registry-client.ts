// Reads from a registry, and signs in when it asks.
import { z } from "zod";
import { attempt } from "../../../util/errors.ts";
import { type Credentials, storedCredentials } from "./credentials.ts";
import { describeError, PullError } from "./errors.ts";
import type { ImageSource } from "./sources.ts";
import { type Reply, type Request, readSmall, Transport } from "./transport.ts";

const tokenSchema = z.object({ token: z.string().optional(), access_token: z.string().optional() });
const errorsSchema = z.object({ errors: z.array(z.object({ code: z.string(), message: z.string() })) });
const registryCodes = /^((BLOB|MANIFEST|NAME)_(UNKNOWN|INVALID)|UNAUTHORIZED|DENIED|UNSUPPORTED|TOOMANYREQUESTS)$/;

const isRefusal = (status: number) => status === 401 || status === 403;
const readJson = async (reply: Reply) => {
  const text = String(await readSmall(reply));
  return attempt(() => JSON.parse(text));
};

async function errorOf(reply: Reply): Promise<PullError> {
  const { statusCode: status, url } = reply;
  const errors = errorsSchema.safeParse(await readJson(reply).catch(() => undefined)).data?.errors;
  const said = errors?.find(({ code }) => registryCodes.test(code))?.message;
  const detail = said?.slice(0, 300) ?? (status === 429 ? "too many requests" : undefined);
  const kind = status >= 500 ? "down" : status === 404 ? "missing" : isRefusal(status) ? "refused" : "failed";
  return new PullError(kind, `${url.host} answered with status ${status}${detail ? ` (${detail})` : ""}`);
}

/** The parameters of a Bearer challenge. */
function bearerChallenge({ headers }: Reply): Record<string, string> | undefined {
  const [, parameters] = /(?:^|,)\s*bearer\s+(.*)/i.exec(String(headers["www-authenticate"])) ?? [];
  const pairs = [...(parameters ?? "").matchAll(/\b(realm|service)=(?:"([^"]*)"|([^\s,]*))/gi)];
  if (pairs.length === 0) return undefined;
  return Object.fromEntries(
    pairs.reverse().map(([, name = "", quoted, bare]) => [name.toLowerCase(), quoted ?? bare ?? ""]),
  );
}

export class RegistryClient {
  readonly #transport: Transport;
  /** The Authorization header that last worked, for each repository and pod's credentials. */
  readonly #sessions = new Map<string, string | undefined>();

  constructor(private readonly signal: AbortSignal) {
    this.#transport = new Transport(signal);
  }

  /** Gives nothing if the credentials are refused. */
  async #authorization(source: ImageSource, challenge: Reply, { basic, identityToken }: Credentials) {
    const authorization = basic && `Basic ${basic}`;
    const { realm, service } = bearerChallenge(challenge) ?? {};
    if (realm === undefined) return authorization;
    if (!URL.canParse(realm)) throw new PullError("failed", `${source.registry} names no URL to sign in at`);
    const url = new URL(realm);
    const fields = { ...(service && { service }), scope: `repository:${source.repository}:pull` };
    let request: Request = { method: "GET", authorization };
    if (identityToken) {
      const form = { ...fields, grant_type: "refresh_token", refresh_token: identityToken, client_id: "seatrial" };
      const headers = { "content-type": "application/x-www-form-urlencoded" };
      request = { method: "POST", headers, body: String(new URLSearchParams(form)) };
    } else {
      for (const [name, value] of Object.entries(fields)) url.searchParams.set(name, value);
    }
    const reply = await this.#transport.send(source, url, request);
    if (reply.statusCode >= 500 || reply.statusCode === 429) throw await errorOf(reply);
    const { data } = tokenSchema.safeParse(await readJson(reply));
    const token = reply.statusCode === 200 && (data?.token || data?.access_token);
    return token ? `Bearer ${token}` : undefined;
  }

  /** A reply with status 200. `pod` is from the pod's imagePullSecrets, which no mirror gets. */
  async read(source: ImageSource, path: string, request: Request, pod?: Credentials): Promise<Reply> {
    const given = source.isMirror ? undefined : pod;
    const session = JSON.stringify([source.registry, source.repository, given]);
    const ask = (authorization?: string) => this.#transport.ask(source, path, { ...request, authorization });
    let reply = await ask(this.#sessions.get(session));
    // Some registries answer an expired token with 403, and no challenge.
    if (reply.statusCode === 403 && this.#sessions.delete(session)) {
      await reply.body.dump();
      reply = await ask();
    }
    const challenge = reply;
    const notes: string[] = [];
    // A host that the registry redirected to does not get to ask for its credentials.
    if (challenge.statusCode === 401 && !challenge.isFromElsewhere) {
      const stored = storedCredentials(source, this.signal, (problem) => void notes.push(describeError(problem)));
      for await (const credentials of given ? [given] : thenAnonymous(stored)) {
        const authorization = await this.#authorization(source, challenge, credentials);
        if (authorization) {
          await reply.body.dump();
          reply = await ask(authorization);
        }
        if (!isRefusal(reply.statusCode)) {
          this.#sessions.set(session, authorization);
          break;
        }
        if (credentials !== anonymous) notes.push(`it refused ${given ? "the pod's" : "your stored"} credentials`);
      }
    }
    if (reply.statusCode === 200) return reply;
    const error = await errorOf(reply);
    if (error.kind !== "refused") throw error;
    const remedy = "check the image's name, and sign in with docker login or podman login, or use imagePullSecrets";
    throw new PullError("refused", [error.message, ...new Set(notes), remedy].join("; "));
  }
}

const anonymous: Credentials = {};

async function* thenAnonymous(stored: AsyncIterable<Credentials>): AsyncIterable<Credentials> {
  yield* stored;
  yield anonymous;
}
