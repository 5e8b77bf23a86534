// How far an unfinished search has got, so that the next run goes on from there.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Shard } from "../config/overrides.ts";
import type { RunConfig } from "../config/run-config.ts";
import type { Json } from "../data/json.ts";
import { getKey, isMap, parseJson, stringifyJson } from "../data/json.ts";
import type { Controller } from "../plan/controllers.ts";
import { findOnPath } from "../process/path.ts";
import type { ExploreFinding } from "../record/exploration.ts";
import { Inputs } from "../runner/watch/inputs.ts";
import { isCode } from "../runner/watch/outputs.ts";
import { FileTree } from "../runner/watch/tree.ts";
import { attempt, orFail } from "../util/errors.ts";
import { stateDirectory } from "../util/state.ts";
import { version } from "../util/version.ts";
import type { SearchState } from "./search.ts";

export interface Progress extends SearchState {
  /** Of all that the results rest on. */
  fingerprint: string;
  findings: ExploreFinding[];
}

export function progressFile(shard?: Shard): string {
  return join(stateDirectory, "explore", shard ? `progress-${shard.index}-of-${shard.of}.json` : "progress.json");
}

/** It is only a cache: one that cannot be read is as good as none. */
export function readProgress(file: string): Progress | undefined {
  const progress = attempt(() => parseJson(readFileSync(file, "utf8")));
  const isWhole = ["left", "results", "signatures", "findings"].every((key) => Array.isArray(getKey(progress, key)));
  return isWhole ? (progress as unknown as Progress) : undefined;
}

/** A search that is finished leaves none, so that the next one runs again. */
export function writeProgress(file: string, progress: Progress): void {
  orFail(`cannot store the search's progress in ${file}`, () => {
    if (progress.left.length === 0) return rmSync(file, { force: true });
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(join(dirname(file), ".gitignore"), "*\n");
    const draft = `${file}.${process.pid}`;
    writeFileSync(draft, stringifyJson(withoutGaps(progress)), { mode: 0o600 });
    renameSync(draft, file);
  });
}

/** Leaves out what is undefined, and keeps integers exact. */
function withoutGaps(value: unknown): Json {
  if (Array.isArray(value)) return value.map(withoutGaps);
  if (!isMap(value)) return (value ?? null) as Json;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) => (inner === undefined ? [] : [[key, withoutGaps(inner)]])),
  );
}

/** Changes with the operator's code, its manifests, the suite and `more`. A result about other code is no result. */
export async function fingerprintOf(
  config: RunConfig,
  controllers: Controller[],
  output: string[],
  more: Json,
): Promise<string> {
  const inputs = new Inputs();
  inputs.readConfig(config);
  await inputs.readControllers(config, controllers, () => {});
  const tree = new FileTree();
  tree.exclude(output.map((path) => resolve(path)));
  await tree.follow(inputs.roots);
  const hash = createHash("sha256").update(stringifyJson([version, more]));
  const isInput = (file: string) =>
    isCode(file) || /\.(ya?ml|mod|sum|lock|toml)$/i.test(file) || inputs.isInTestFolder(file);
  for (const [file, content] of tree.hashes()) if (isInput(file)) hash.update(`${relative(".", file)} ${content}\n`);
  for (const { command, name } of config.controllers?.controllers ?? []) {
    const { directory = ".", build } = controllers.find((one) => one.name === name) ?? {};
    const [word] = command?.trim().split(/\s+/) ?? [];
    const program = word && !build && (word.includes("/") ? resolve(directory, word) : findOnPath(word));
    if (program && statSync(program, { throwIfNoEntry: false })?.isFile()) hash.update(readFileSync(program));
  }
  return hash.digest("hex");
}
