// Runs a credential plugin, by client-go's ExecCredential protocol. Its standard output is secret.

import { stripVTControlCharacters } from "node:util";
import { getPath, getString, type Json, parseJson, stringifyJson } from "../../data/json.ts";
import { describeExit, type Finished, run } from "../../process/child.ts";
import { BoundedOutput } from "../../process/output.ts";
import { attempt, messageOf } from "../../util/errors.ts";
import { formatDuration } from "../../util/time.ts";
import type { Cluster, ExecPlugin } from "./access.ts";
import type { ClientCertificate } from "./dialer.ts";

export interface Credential {
  token?: string;
  certificate?: ClientCertificate;
  /** By the wall clock, as plugins give it. */
  expiresAt: number;
}

// Long enough to sign in with a browser.
const timeoutMs = 5 * 60_000;
// A plugin that takes longer may be waiting for the user to act on what it printed.
const showAfterMs = 1000;
const maxOutput = 2 ** 20;

export async function runExecPlugin(
  plugin: ExecPlugin,
  cluster: Cluster,
  signal: AbortSignal,
  onWarning: (text: string) => void,
): Promise<Credential> {
  const name = `the credential plugin ${plugin.command}`;
  if (plugin.interactiveMode === "Always") {
    throw new Error(`${name} needs a terminal (interactiveMode is Always), and is run without one`);
  }
  const stderr = new BoundedOutput();
  let stdout = "";
  let isOver = false;
  let unshown = "";
  let showTimer: NodeJS.Timeout | undefined;
  const show = () => {
    if (unshown.trim()) onWarning(`${name} says: ${plainText(unshown)}`);
    unshown = "";
    showTimer = undefined;
  };
  let finished: Finished;
  try {
    finished = await run(plugin.command, plugin.args ?? [], {
      env: environmentFor(plugin, cluster),
      timeoutMs,
      signal,
      // It may open a browser, or start an agent or a tunnel.
      keepsDescendants: true,
      onOutput(text, stream) {
        if (isOver) return;
        if (stream === "stdout") {
          if (stdout.length <= maxOutput) stdout += text;
          return;
        }
        stderr.append(text);
        unshown = (unshown + text).slice(-4096);
        showTimer ??= setTimeout(show, showAfterMs);
      },
    });
  } catch (error) {
    throw new Error([messageOf(error), plainText(plugin.installHint ?? "")].filter(Boolean).join("\n"));
  } finally {
    isOver = true;
    clearTimeout(showTimer);
  }
  if (finished.timedOut || finished.code !== 0) {
    const ending = finished.timedOut ? `did not finish in ${formatDuration(timeoutMs)}` : describeExit(finished);
    throw new Error([`${name} ${ending}`, plainText(stderr.toString())].filter(Boolean).join(":\n"));
  }
  if (stdout.length > maxOutput) throw new Error(`${name} printed more than 1 MiB`);
  return readCredential(stdout, plugin.apiVersion, name);
}

function environmentFor(plugin: ExecPlugin, cluster: Cluster): Record<string, string> {
  const { extensions, ...address } = cluster;
  const info: unknown = {
    kind: "ExecCredential",
    apiVersion: plugin.apiVersion,
    spec: {
      cluster: plugin.provideClusterInfo ? { ...address, config: extensions?.[0]?.extension ?? null } : undefined,
      interactive: false,
    },
  };
  const own = Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value]));
  return { ...own, KUBERNETES_EXEC_INFO: stringifyJson(info as Json) };
}

function readCredential(stdout: string, apiVersion: string, name: string): Credential {
  const credential = attempt(() => parseJson(stdout.trim()));
  if (credential === undefined) throw new Error(`${name} printed something other than JSON`);
  // client-go takes a missing kind or version to be the one it asked for.
  if ((getPath(credential, "kind") || "ExecCredential") !== "ExecCredential") {
    throw new Error(`${name} printed something other than an ExecCredential`);
  }
  if ((getPath(credential, "apiVersion") || apiVersion) !== apiVersion) {
    throw new Error(`${name} answered in another apiVersion than the kubeconfig's ${apiVersion}`);
  }
  const status = (key: string) => getString(credential, "status", key) || undefined;
  const [token, cert, key] = [status("token"), status("clientCertificateData"), status("clientKeyData")];
  if (!cert !== !key) throw new Error(`${name} gave a client certificate or key, but not both`);
  if (!token && !cert) throw new Error(`${name} gave neither a token nor a client certificate`);
  const expiry = getPath(credential, "status", "expirationTimestamp") ?? undefined;
  const expiresAt = expiry === undefined ? Infinity : Date.parse(typeof expiry === "string" ? expiry : "");
  if (Number.isNaN(expiresAt)) throw new Error(`${name} gave an expirationTimestamp that is not a time`);
  return { token, certificate: cert && key ? { cert, key } : undefined, expiresAt };
}

/** Strips terminal escape codes. */
function plainText(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[^\P{Cc}\n\t]/gu, "")
    .trim();
}
