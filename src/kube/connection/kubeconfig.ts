// Decides which cluster is meant, and writes that choice out as a kubeconfig for other programs.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { type Json, stringifyJson } from "../../data/json.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import type { Access } from "./access.ts";
import { printable } from "./address.ts";
import { inClusterAccess, isInPod, serviceAccountFolder } from "./in-cluster.ts";
import { readCluster, readUser } from "./kubeconfig-entries.ts";
import type { Field } from "./kubeconfig-field.ts";
import { type Kubeconfig, mergeKubeconfigs } from "./kubeconfig-files.ts";

export type { Access };

/** No cluster is configured, so the caller may start one. */
export class NoKubeconfigError extends UserError {}

export interface AccessOptions {
  /** The only file to read. */
  kubeconfig?: string;
  /** In place of the kubeconfig's current-context. */
  context?: string;
  /** The user to impersonate. */
  as?: string;
  /** Default: this process's. */
  env?: NodeJS.ProcessEnv;
  /** Default: where Kubernetes mounts it. */
  serviceAccountFolder?: string;
}

export function loadAccess(options: AccessOptions = {}): Access {
  const access = findAccess(options);
  return options.as ? { ...access, user: { ...access.user, as: options.as } } : access;
}

function findAccess(options: AccessOptions): Access {
  const { kubeconfig, context, env = process.env, serviceAccountFolder: folder = serviceAccountFolder } = options;
  if (kubeconfig) return selectContext(mergeKubeconfigs([kubeconfig]), context);

  const listed = [...new Set(env.KUBECONFIG?.split(delimiter).filter(Boolean))];
  // Only a kubeconfig has contexts, so naming one rules out the pod's own cluster.
  const ownPod = () => (context ? undefined : inClusterAccess(env, folder));
  const preferred = listed.length === 0 ? ownPod() : undefined;
  if (preferred) return preferred;

  const candidates = listed.length > 0 ? listed : [join(env.HOME || homedir(), ".kube", "config")];
  const merged = mergeKubeconfigs(candidates.filter((file) => existsSync(file)));
  if (merged.cluster.size > 0 || merged.context.size > 0) return selectContext(merged, context);

  const fallback = ownPod();
  if (fallback) return fallback;
  const nothing = `found no cluster in ${candidates.join(", ")}`;
  if (listed.length > 0 && merged.files.length === 0) {
    throw new UserError(`KUBECONFIG names no file that exists: ${listed.join(", ")}`);
  }
  if (context) throw new UserError(`there is no context "${context}": ${nothing}`);
  if (isInPod(env)) throw new UserError(`${nothing}, and this pod has no service-account token in ${folder}`);
  throw new NoKubeconfigError(
    `${nothing}; pass --kubeconfig FILE for your own cluster, or --local for one that seatrial starts`,
  );
}

function selectContext(config: Kubeconfig, asked: string | undefined): Access {
  const firstFile = { file: config.files[0] ?? "" };
  const name = asked || config.currentContext?.text();
  if (!name) {
    throw new UserError(`the kubeconfig sets no current-context; ${describeChoices(config, "context")}`, firstFile);
  }
  const context = lookUp(config, "context", name, (!asked && config.currentContext?.source) || firstFile);
  const [clusterName, userName] = [context.get("cluster"), context.get("user")];
  const cluster = readCluster(lookUp(config, "cluster", clusterName.requiredText(), clusterName.source));
  // As in client-go, a user that is not defined is anonymous: kubeconfigs for `kubectl proxy` rely on it.
  const user = config.user.get(userName.text() ?? "");
  return {
    context: name,
    server: printable(new URL(cluster.server)),
    namespace: context.get("namespace").text(),
    cluster,
    user: user ? readUser(user) : {},
  };
}

function lookUp(config: Kubeconfig, kind: "context" | "cluster", name: string, source: Source): Field {
  const found = config[kind].get(name);
  if (found) return found;
  const hint = didYouMean(name, config[kind].keys()) || `; ${describeChoices(config, kind)}`;
  throw new UserError(`the kubeconfig has no ${kind} "${name}"${hint}`, source);
}

function describeChoices(config: Kubeconfig, kind: "context" | "cluster"): string {
  const names = [...config[kind].keys()].map((name) => `"${name}"`);
  if (names.length === 0) return `it has no ${kind}s`;
  return `it has the ${kind}s ${names.slice(0, 10).join(", ")}${names.length > 10 ? " and more" : ""}`;
}

/** A kubeconfig that works from any folder, with kuttl's names unless one is given. Equal text means equal access. */
export function kubeconfigText({ cluster, user }: Access, name?: string): string {
  const [clusterName, userName] = [name ?? "cluster", name ?? "user"];
  const config: unknown = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": clusterName,
    clusters: [{ name: clusterName, cluster }],
    contexts: [{ name: clusterName, context: { cluster: clusterName, user: userName } }],
    users: [{ name: userName, user }],
  };
  return `${stringifyJson(config as Json)}\n`;
}
