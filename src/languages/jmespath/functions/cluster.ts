// The functions that ask the cluster.
import { getString } from "../../../data/json.ts";
import { isSecret } from "../../../data/objects.ts";
import { withIntegers } from "../json.ts";
import { Handle, type JpSession } from "../run.ts";
import { JpStruct, type JpValue, jpTypeOf } from "../values.ts";
import { BadArgument, type Builtins, volatile } from "./signature.ts";

const versionFields = `major minor emulationMajor emulationMinor minCompatibilityMajor minCompatibilityMinor
  gitVersion gitCommit gitTreeState buildDate goVersion compiler platform`.split(/\s+/);

function handleOf(value: JpValue, type: string): Handle {
  if (value instanceof Handle && value.type === type) return value;
  throw new BadArgument(`the first argument must be $${type}, not ${jpTypeOf(value)}`);
}

function find(
  run: JpSession,
  client: JpValue,
  apiVersion: string,
  kind: string,
  namespace: string,
  name: string,
): JpValue {
  if (name === "") throw new BadArgument("the name is empty");
  return run.ask(handleOf(client, "client"), ["get", apiVersion, kind, namespace, name], async (access) =>
    withIntegers((await access.get({ apiVersion, kind, namespace: namespace || undefined, name })) ?? null),
  );
}

const identity = ["any", "string", "string", "string", "string"] as const;

export const cluster: Builtins = {
  x_k8s_get: volatile(identity, function (client, apiVersion, kind, namespace, name) {
    const object = find(this, client, apiVersion, kind, namespace, name);
    if (object === null) throw new BadArgument(`there is no such ${kind}`);
    if (isSecret({ apiVersion, kind })) this.secretsFetched++;
    return object;
  }),
  x_k8s_exists: volatile(identity, function (...args) {
    return find(this, ...args) !== null;
  }),
  x_k8s_list: volatile(["any", "string", "string", "string?"], function (client, apiVersion, written, namespace = "") {
    // Go's client takes PodList for a list of pods.
    const kind = written.replace(/List$/, "");
    if (isSecret({ apiVersion, kind })) this.secretsFetched++;
    return this.ask(handleOf(client, "client"), ["list", apiVersion, kind, namespace], async (access) => {
      const found = await access.list({ apiVersion, kind, namespace: namespace || undefined });
      const items = found.map((item) => ({ apiVersion, kind, ...item }));
      return withIntegers({ apiVersion, kind: `${kind}List`, metadata: {}, items });
    });
  }),
  x_k8s_resource_exists: volatile(["any", "string", "string"], function (client, apiVersion, kind) {
    if (apiVersion.split("/").length > 2) throw new BadArgument("the apiVersion has more than one slash");
    const question = ["serves", apiVersion, kind];
    return this.ask(handleOf(client, "client"), question, (access) => access.resourceExists(apiVersion, kind));
  }),
  x_k8s_server_version: volatile(["any"], function (config) {
    return this.ask(handleOf(config, "config"), ["version"], async (access) => {
      const version = await access.serverVersion();
      const members = versionFields.map((name) => [name, getString(version, name) ?? ""] as const);
      const fields = members.map(([name, value]) => [name.charAt(0).toUpperCase() + name.slice(1), value]);
      const written = members.filter(([name, value]) => value || !/^(emulation|minCompat)/.test(name));
      return new JpStruct("version.Info", Object.fromEntries(fields), Object.fromEntries(written));
    });
  }),
};
