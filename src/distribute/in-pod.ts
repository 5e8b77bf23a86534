// What a pod makes of the suite and the settings that its manifest gave it.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAccess } from "../kube/connection/kubeconfig.ts";
import { attempt, UserError } from "../util/errors.ts";
import { unpackBundle } from "./bundle.ts";
import { configArgument, isBundlePart, podVariables } from "./pod.ts";
import { readPodConfig } from "./pod-config.ts";
import { isUnderSonobuoy } from "./sonobuoy/detect.ts";

export function podVariable(env: NodeJS.ProcessEnv, key: keyof typeof podVariables): string {
  const value = env[podVariables[key]];
  if (value !== undefined) return value;
  throw new UserError(`this command is for the pods of \`manifest\`, which set ${podVariables[key]}`);
}

/** Returns the arguments of `test`, and all else that it needs. Takes the secret settings out of the environment. */
export function unpackPod(given: string[], env: NodeJS.ProcessEnv) {
  const [bundle, work] = [podVariable(env, "bundle"), podVariable(env, "work")];
  const parts = readdirSync(bundle)
    .filter(isBundlePart)
    .sort()
    .map((name) => {
      const bytes = readFileSync(join(bundle, name));
      return name.endsWith(".base64") ? Buffer.from(bytes.toString(), "base64") : bytes;
    });
  const { directory, order, ...note } = unpackBundle(Buffer.concat(parts), join(work, "suite"));
  const config = env[podVariables.config] ?? note.config;
  const secretArgs: string[] = JSON.parse(env[podVariables.secretArgs] ?? "[]");
  delete env[podVariables.config];
  delete env[podVariables.secretArgs];
  const inImage = env[podVariables.directory];
  // The folder in an image may be read-only.
  const elsewhere = ["--no-history", ...(isUnderSonobuoy(env) ? [] : ["--artifacts-dir", work])];
  const output = ["--record", join(work, "record"), ...(inImage === undefined ? [] : elsewhere)];
  return {
    args: [...secretArgs, ...given.filter((word) => config === undefined || word !== configArgument), ...output],
    config: config === undefined ? undefined : readPodConfig(config),
    directory: inImage ?? directory,
    order,
    secrets: credentials(env),
  };
}

/** The record leaves the pod, and a command may have printed these. */
function credentials(env: NodeJS.ProcessEnv): string[] {
  const values = (env[podVariables.masked] ?? "").split(",").flatMap((name) => env[name]?.split("\n") ?? []);
  // If this fails, the run itself will say that it has no cluster.
  const token = attempt(() => readFileSync(loadAccess().user.tokenFile ?? "", "utf8").trim());
  return token ? [...values, token] : values;
}
