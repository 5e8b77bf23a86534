// The configuration file that `kind create cluster` gets.
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isMap, type JsonMap, stringifyJson } from "../data/json.ts";
import { readYamlFile } from "../languages/yaml/read.ts";
import { describeFailure } from "../process/child.ts";
import { privateDirectory } from "../process/reaper.ts";
import { UserError } from "../util/errors.ts";
import { findEngines, runEngine } from "./engine-images.ts";

export interface KindConfigOptions {
  name: string;
  /** The path of the user's kind configuration. */
  config?: string;
  /** Keeps each node's images in a volume from run to run. */
  nodeCache: boolean;
  onProgress?(text: string): void;
  signal?: AbortSignal;
}

const header = { kind: "Cluster", apiVersion: "kind.x-k8s.io/v1alpha4" };

export function readKindConfig(file: string): JsonMap {
  const [document] = readYamlFile(file);
  if (!document) throw new UserError("the kind configuration is empty", { file });
  const { value, sourceOf } = document;
  if (!isMap(value) || (value.kind ?? header.kind) !== header.kind) {
    throw new UserError('a kind configuration is a map with "kind: Cluster"', sourceOf(["kind"]));
  }
  const nodes = value.nodes ?? [];
  if (!Array.isArray(nodes)) throw new UserError("nodes must be a list", sourceOf(["nodes"]));
  for (const [i, node] of nodes.entries()) {
    if (node !== null && !isMap(node)) throw new UserError("a node must be a map", sourceOf(["nodes", i]));
    if (!Array.isArray(node?.extraMounts ?? [])) {
      throw new UserError("extraMounts must be a list", sourceOf(["nodes", i, "extraMounts"]));
    }
  }
  return value;
}

/** Creates the volume if it is new, and returns where the container engine keeps it. */
async function volumePath(volume: string, signal: AbortSignal | undefined): Promise<string> {
  const [engine = "docker"] = findEngines();
  const ask = async (...args: string[]) => {
    const result = await runEngine(engine, ["volume", ...args, volume], { signal, timeoutMs: 60_000 });
    if (result.code !== 0) throw new UserError(describeFailure(`${engine} volume ${args[0]}`, result));
    return result.stdout.trim();
  };
  await ask("create", "--driver", "local");
  return ask("inspect", "--format", "{{.Mountpoint}}");
}

async function withNodeCaches(config: JsonMap, { name, onProgress, signal }: KindConfigOptions): Promise<JsonMap> {
  const listed = Array.isArray(config.nodes) && config.nodes.length > 0 ? config.nodes : [{}];
  const nodes = listed.map((node): JsonMap => (isMap(node) ? { ...node } : {}));
  for (const [i, node] of nodes.entries()) {
    try {
      const mount = { containerPath: "/var/lib/containerd", hostPath: await volumePath(`${name}-${i}`, signal) };
      node.extraMounts = [...(Array.isArray(node.extraMounts) ? node.extraMounts : []), mount];
    } catch (error) {
      if (!(error instanceof UserError) || signal?.aborted) throw error;
      onProgress?.(`Node ${i} will have no cache: ${error.message}`);
    }
  }
  return { ...config, nodes };
}

/** The path of a file for `--config`, if one is needed. */
export async function prepareKindConfig(own: JsonMap, options: KindConfigOptions): Promise<string | undefined> {
  // The user's own file where it will do, so that kind's complaints have its line numbers.
  const isCurrent = own.kind === header.kind && own.apiVersion === header.apiVersion;
  if (!options.nodeCache && (!options.config || isCurrent)) return options.config && resolve(options.config);
  // kuttl accepts any apiVersion or none, and the kind CLI only this one.
  const config = { ...(options.nodeCache ? await withNodeCaches(own, options) : own), ...header };
  const file = join(privateDirectory("kind-config"), "config.json");
  writeFileSync(file, stringifyJson(config));
  return file;
}
