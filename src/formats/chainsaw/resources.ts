// The objects of an operation: written in it, or in files that it names by a path, a pattern or a URL.
import { existsSync, readdirSync } from "node:fs";
import { basename, isAbsolute, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import type { Manifest } from "../../checks/differences.ts";
import { compileString } from "../../checks/tree/index.ts";
import { isMap } from "../../data/json.ts";
import { readYamlFile, type YamlDocument } from "../../languages/yaml/read.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { globMatcher } from "../../util/glob.ts";
import { isFolder, isUrl, pathFrom, type Reader, readUrl, similarEntry } from "../common/files.ts";
import type { Late } from "./context.ts";
import { asWritten, type Part } from "./documents.ts";
import type { Options } from "./options.ts";

/** What the parts of one test share while it loads. */
export interface TestReader extends Reader {
  /** Gathers the files that were read. */
  files: string[];
  /** The commands and scripts so far, any of which may write a file before it is needed. */
  programs: string[];
}

/** Compiles each object now if it can, so that a mistake is found before the run, and again later if it must. */
export async function compileResources<Compiled>(
  file: Part<string | undefined>,
  inline: Part<unknown> | undefined,
  reader: TestReader & { options: Options; mayNotRun: boolean },
  compile: (manifest: Manifest) => Promise<Compiled>,
): Promise<Late<Compiled[]>> {
  const { directory = ".", compiler } = reader.options;
  const source = file.at();
  if (inline) {
    if (file.fields) throw new UserError("an operation takes a file or an object of its own, not both", source);
    const compiled = await compile(toManifest(asWritten(inline)));
    return async () => [compiled];
  }
  if (!file.fields) throw new UserError("this operation needs a file, or an object of its own", source);
  const load = async (location: string) => Promise.all((await read(location, directory, reader, source)).map(compile));
  const template = await compileString(file.fields, source, compiler);
  const later: Late<Compiled[]> = async ({ bindings, access }) => load(await template.render(bindings, access));
  const { constant } = template;
  if (constant === undefined || isUrl(constant)) return later;
  const { programs, mayNotRun } = reader;
  if (programs.length === 0 && !mayNotRun) {
    const compiled = await load(constant);
    return async () => compiled;
  }
  const isMentioned = programs.some((text) => text.includes(basename(constant)));
  await load(constant).catch((error) => {
    const mayComeRight = mayNotRun || isMentioned || matchingFiles(pathFrom(directory, constant)).length === 0;
    if (!(error instanceof UserError) || !mayComeRight) throw error;
    if (!isMentioned) reader.warn(`${error.message}; the operation fails if that is so when it runs`, error.source);
  });
  return later;
}

async function read(location: string, directory: string, reader: TestReader, source: Source): Promise<Manifest[]> {
  const documents = /^https?:\/\//i.test(location)
    ? await readUrl(location, reader, source)
    : readFiles(pathOf(location, directory, source), reader, source);
  const manifests = documents.map(toManifest).flatMap(withoutLists);
  if (manifests.length === 0)
    throw new UserError(`there is no object in ${isUrl(location) ? "this URL" : location}`, source);
  return manifests;
}

function pathOf(location: string, directory: string, source: Source): string {
  if (location.startsWith("file:///")) return fileURLToPath(location);
  if (!isUrl(location) && !/^\w+::/.test(location)) return pathFrom(directory, location.replace(/(?<=.)\/$/, ""));
  throw new UserError(`seatrial reads http, https and file URLs, and not ${location.split(":")[0]}`, source);
}

function readFiles(pattern: string, reader: TestReader, source: Source): YamlDocument[] {
  const files = matchingFiles(pattern);
  if (files.length === 0) throw new UserError(`no file matches ${pattern}${similarEntry(pattern)}`, source);
  reader.files.push(...files);
  return files.flatMap((file) => readYamlFile(file));
}

function matchingFiles(pattern: string): string[] {
  if (!/[*?[\\]/.test(pattern)) return existsSync(pattern) ? [pattern] : [];
  let paths = [isAbsolute(pattern) ? sep : "."];
  for (const part of pattern.split(sep).filter(Boolean)) {
    const isMatch = /[*?[\\]/.test(part) && globMatcher(part);
    paths = paths
      .filter((path) => isFolder(path))
      .flatMap((path) => (isMatch ? readdirSync(path).filter(isMatch).sort() : [part]).map((name) => join(path, name)))
      .filter((path) => existsSync(path));
  }
  return paths;
}

function toManifest({ value, sourceOf }: YamlDocument): Manifest {
  if (isMap(value)) return { value, sourceOf };
  throw new UserError(
    `this is ${Array.isArray(value) ? "a list" : "a single value"}, where a map is needed`,
    sourceOf([]),
  );
}

function withoutLists(manifest: Manifest): Manifest[] {
  const { items } = manifest.value;
  if (!Array.isArray(items)) return [manifest];
  return items.map((value, i) => toManifest({ value, sourceOf: (path) => manifest.sourceOf(["items", i, ...path]) }));
}
