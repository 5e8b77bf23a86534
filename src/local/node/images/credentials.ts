// The credentials that `docker login` and `podman login` have stored.
import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { describeExit, runForStdout } from "../../../process/child.ts";
import { attempt, UserError } from "../../../util/errors.ts";
import { canonicalRegistry } from "./reference.ts";
import type { ImageSource } from "./sources.ts";
import { configHome, readSettings } from "./user-files.ts";

export interface Credentials {
  /** `user:password`, in base64. */
  basic?: string;
  /** An OAuth 2 refresh token. */
  identityToken?: string;
}

const text = z.string().optional();
const fileSchema = z.object({
  auths: z.record(z.string(), z.object({ auth: text, username: text, password: text, identitytoken: text })).nullish(),
  credHelpers: z.record(z.string(), z.string()).nullish(),
  credsStore: text,
});
const helperSchema = z.object({ Username: z.string(), Secret: z.string() });
const helperTimeoutMs = 20_000;

const basicOf = (user: string, password = "") => Buffer.from(`${user}:${password}`).toString("base64");

function authFiles(): string[] {
  const { DOCKER_CONFIG, REGISTRY_AUTH_FILE, XDG_RUNTIME_DIR } = process.env;
  const session = XDG_RUNTIME_DIR
    ? join(XDG_RUNTIME_DIR, "containers/auth.json")
    : `/run/containers/${process.getuid?.()}/auth.json`;
  const docker = join(DOCKER_CONFIG || join(homedir(), ".docker"), "config.json");
  return [REGISTRY_AUTH_FILE || session, join(configHome(), "containers/auth.json"), docker];
}

/** A key is a registry, a registry with part of a repository, or a URL, whose path means nothing. */
function scopeOf(key: string): string {
  const [host = "", ...path] = key.replace(/^https?:\/\/([^/]*).*/, "$1").split("/");
  return [canonicalRegistry(host), ...path.filter(Boolean)].join("/");
}

function closest<T>(entries: Record<string, T>, { registry, repository }: ImageSource): T | undefined {
  return Object.entries(entries)
    .map(([key, value]) => ({ scope: scopeOf(key), value }))
    .filter(({ scope }) => `${registry}/${repository}/`.startsWith(`${scope}/`))
    .sort((a, b) => b.scope.length - a.scope.length)[0]?.value;
}

async function askHelper(helper: string, registry: string, signal: AbortSignal): Promise<Credentials | undefined> {
  const program = `docker-credential-${helper}`;
  const server = registry === "docker.io" ? "https://index.docker.io/v1/" : registry;
  const result = await runForStdout("sh", ["-c", 'printf %s "$2" | "$1" get', "sh", program, server], {
    signal,
    timeoutMs: helperTimeoutMs,
    // A helper may start an agent that holds the user's keys.
    keepsDescendants: true,
  });
  if (result.stdout.includes("credentials not found")) return undefined;
  const { data } = helperSchema.safeParse(attempt(() => JSON.parse(result.stdout)));
  // Its output stays out of the message, which pods can read.
  if (result.code === 127) throw new UserError(`${program} is not on PATH`);
  if (!data) throw new UserError(`${program} ${result.timedOut ? "did not finish in time" : describeExit(result)}`);
  if (!data.Secret) return undefined;
  return data.Username === "<token>" ? { identityToken: data.Secret } : { basic: basicOf(data.Username, data.Secret) };
}

async function readCredentials(file: string, source: ImageSource, signal: AbortSignal) {
  const { auths, credHelpers, credsStore } = readSettings(file, fileSchema, JSON.parse) ?? {};
  const helper = closest(credHelpers ?? {}, source) ?? credsStore;
  const fromHelper = helper && (await askHelper(helper, source.registry, signal));
  if (fromHelper) return fromHelper;
  const { auth, username, password, identitytoken } = closest(auths ?? {}, source) ?? {};
  if (identitytoken) return { identityToken: identitytoken };
  const basic = auth || (username && basicOf(username, password));
  return basic ? { basic } : undefined;
}

/** What each file has for the source. A broken file or helper must not stop the pull of a public image. */
export async function* storedCredentials(
  source: ImageSource,
  signal: AbortSignal,
  onProblem: (problem: unknown) => void,
): AsyncIterable<Credentials> {
  for (const file of authFiles()) {
    const found = await readCredentials(file, source, signal).catch(onProblem);
    if (found) yield found;
  }
}
