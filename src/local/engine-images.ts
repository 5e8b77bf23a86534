// The user's own container engines, and the images that they hold.
import { readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { create, extract, list } from "tar";
import { describeFailure, type ProcessOptions, runForStdout } from "../process/child.ts";
import { findOnPath } from "../process/path.ts";
import { privateDirectory } from "../process/reaper.ts";
import { UserError } from "../util/errors.ts";

// In the order in which kind looks for them.
const engineNames = ["docker", "nerdctl", "finch", "podman"];

/** The engines on PATH. The first is the one that kind uses. */
export function findEngines(): string[] {
  const chosen = [...engineNames, "nerdctl.lima"].filter((name) => name === process.env.KIND_EXPERIMENTAL_PROVIDER);
  return [...new Set([...chosen, ...engineNames])].filter((name) => findOnPath(name));
}

/** Rootless podman leaves a process that holds the namespaces of all the user's containers, so that is left alone. */
export function runEngine(engine: string, args: string[], options: ProcessOptions) {
  return runForStdout(engine, args, { ...options, keepsDescendants: true });
}

/** podman calls what it built as `operator:dev` `localhost/operator:dev`, which is not what a pod asks for. */
async function keepName(image: string, file: string): Promise<void> {
  const chunks: Buffer[] = [];
  await list({ file, onReadEntry: (entry) => entry.on("data", (chunk) => chunks.push(chunk)) }, ["manifest.json"]);
  if (chunks.length === 0) return;
  const manifest: { RepoTags?: string[] | null }[] = JSON.parse(Buffer.concat(chunks).toString());
  const name = /:[^/]*$/.test(image) ? image : `${image}:latest`;
  const tags = manifest.find((each) => each.RepoTags?.some((tag) => tag.endsWith(`/${name}`)))?.RepoTags;
  if (!tags || tags.some((tag) => [name, `docker.io/${name}`, `docker.io/library/${name}`].includes(tag))) return;
  tags.push(name);
  const cwd = privateDirectory("image");
  const manifestFile = join(cwd, "manifest.json");
  await extract({ file, cwd, preserveOwner: false, strict: true });
  // podman's files are read-only.
  await rm(manifestFile);
  await writeFile(manifestFile, JSON.stringify(manifest));
  await create({ file, cwd, portable: true }, await readdir(cwd));
  await rm(cwd, { recursive: true });
}

/**
 * Saves an image as a Docker archive, under the name that is given, from the first engine that has it. `file` is an
 * absolute path in a private folder. Returns the engine's name.
 */
export async function saveEngineImage(image: string, file: string, signal?: AbortSignal): Promise<string> {
  const failures: string[] = [];
  for (const engine of findEngines()) {
    const found = await runEngine(engine, ["image", "inspect", "--format", "{{.Id}}", "--", image], {
      signal,
      timeoutMs: 60_000,
    });
    if (found.code !== 0) {
      failures.push(`- ${describeFailure(`${engine} image inspect`, found)}`);
      continue;
    }
    const saved = await runEngine(engine, ["save", "--output", file, "--", image], { signal });
    if (saved.code !== 0) throw new UserError(describeFailure(`${engine} save`, saved));
    await keepName(image, file);
    return engine;
  }
  if (failures.length === 0)
    throw new UserError(`cannot load the image ${image}: there is no docker or podman on PATH`);
  throw new UserError([`cannot find the image ${image}. Build or pull it first.`, ...failures].join("\n"));
}
