// The settings for reaching one cluster as one user. Fields keep their kubeconfig names, paths are absolute, and
// certificates are inline, so that writing a kubeconfig back out loses nothing.
import { unescape as unescapeUrl } from "node:querystring";
import type { Json } from "../../data/json.ts";

export interface Access {
  context: string;
  /** Safe to print, unlike `cluster` and `user`, which hold secrets. */
  server: string;
  namespace?: string;
  cluster: Cluster;
  user: User;
}

export interface Cluster {
  server: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
  "disable-compression"?: boolean;
  /** Only the one that is meant for an exec plugin. */
  extensions?: { name: string; extension: Json }[];
}

export interface User {
  "client-certificate-data"?: string;
  "client-key-data"?: string;
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  exec?: ExecPlugin;
  "auth-provider"?: { name: string; config: Record<string, string> };
  as?: string;
  "as-uid"?: string;
  "as-groups"?: string[];
  "as-user-extra"?: Record<string, string[]>;
}

export interface ExecPlugin {
  apiVersion: string;
  command: string;
  args?: string[];
  env?: { name: string; value: string }[];
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode: string;
}

/** Every secret value in the settings, for masking. */
export function credentialsIn({ cluster, user }: Access): string[] {
  const key = user["client-key-data"];
  const named = [
    ...Object.entries(user["auth-provider"]?.config ?? {}),
    ...(user.exec?.env ?? []).map(({ name, value }) => [name, value]),
  ];
  const words = (user.exec?.args ?? []).flatMap((word) => (word.startsWith("-") ? word.split(/=(.*)/s, 2) : word));
  const isSecretName = (name = "") => /(secret|token|password|key)$/i.test(name);
  const passwords = [cluster.server, cluster["proxy-url"] ?? ""].map((url) =>
    URL.canParse(url) ? unescapeUrl(new URL(url).password) : "",
  );
  return [
    user.token,
    user.password,
    key && decodeData(key),
    ...passwords,
    ...named.map(([name, value]) => (isSecretName(name) ? value : undefined)),
    ...words.filter((word, i) => words[i - 1]?.startsWith("--") && isSecretName(words[i - 1]) && !word.startsWith("-")),
  ].flatMap((value) => value || []);
}

export function decodeData(base64: string): string {
  return Buffer.from(base64, "base64").toString();
}
