// Renders a kustomization with kubectl, and traces each object back to the file that it came from.
import { existsSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { getKey, getList, getPath, getString, isMap, type Json, type JsonMap } from "../../data/json.ts";
import { kindOf, nameOf } from "../../data/objects.ts";
import { parseYaml, readYamlFile, type YamlDocument } from "../../languages/yaml/read.ts";
import { findBinaries } from "../../process/binaries/find.ts";
import { describeExit, run } from "../../process/child.ts";
import { privateDirectory } from "../../process/reaper.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { readText } from "../../util/text.ts";

export interface ReadOptions {
  /** Where the path is written. */
  source?: Source;
  signal?: AbortSignal;
  /** Forbids installing kubectl. */
  offline?: boolean;
  /** Nothing will be applied, so without kubectl the listed files will do, unpatched. */
  isInspecting?: boolean;
}

interface Rendered extends YamlDocument {
  value: JsonMap;
  /** Its name in its own file, before any prefix or suffix. */
  writtenName: string;
}

const fileNames = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const originKey = "config.kubernetes.io/origin";
// Remote bases are cloned.
const timeoutMs = 300_000;

/** The kustomization file that the path is, or that it holds. */
export function kustomizationAt(path: string): string | undefined {
  const files = fileNames.includes(basename(path)) ? [path] : fileNames.map((name) => join(path, name));
  return files.find((file) => existsSync(file));
}

export async function kustomize(file: string, options: ReadOptions): Promise<Rendered[]> {
  const { source, signal, offline, isInspecting } = options;
  // Our own reading names the line of a syntax error.
  const [own] = readYamlFile(file, { lenient: true });
  const { kubectl } = await findBinaries(["kubectl"], { offline: offline || isInspecting, signal }).catch((error) =>
    isInspecting && error instanceof UserError ? { kubectl: undefined } : Promise.reject(error),
  );
  if (kubectl === undefined) return listedObjects(file);
  const folder = dirname(file);
  const realFolder = realpathSync(folder);
  const wrapper = realpathSync(privateDirectory("kustomize"));
  try {
    // Only the outermost kustomization can ask for origins, or say how to sort. It takes no absolute path.
    const sortOptions = getKey(own?.value, "sortOptions");
    const outer = { resources: [relative(wrapper, realFolder)], buildMetadata: ["originAnnotations"], sortOptions };
    writeFileSync(join(wrapper, "kustomization.yaml"), JSON.stringify(outer));
    const output = join(wrapper, "rendered.yaml");
    const result = await run(kubectl, ["kustomize", wrapper, "--output", output], { timeoutMs, signal });
    if (result.code !== 0) {
      // Asked directly, kustomize says what is wrong without a word of the wrapper.
      const direct = result.timedOut
        ? result
        : await run(kubectl, ["kustomize", realFolder, "--output", output], { timeoutMs, signal });
      const failed = direct.code === 0 ? result : direct;
      const reason = failed.timedOut ? "it did not finish in time" : errorIn(failed.output) || describeExit(failed);
      throw new UserError(`kubectl kustomize cannot render ${folder}: ${reason}`, source ?? { file });
    }
    const asGiven = (path: string) => {
      const real = resolve(wrapper, path);
      const beside = join(folder, relative(realFolder, real));
      return existsSync(beside) && realpathSync(beside) === real ? beside : real;
    };
    const trace = tracer(file, asGiven);
    return parseYaml(readText(output), file).flatMap(({ value }) => (isMap(value) ? trace(value) : []));
  } finally {
    rmSync(wrapper, { recursive: true, force: true });
  }
}

/** The local resources of a kustomization, as they are written. */
function listedObjects(file: string, seen = new Set<string>()): Rendered[] {
  if (seen.has(realpathSync(file))) return [];
  seen.add(realpathSync(file));
  const [own] = readYamlFile(file, { lenient: true });
  return [...getList(own?.value, "resources"), ...getList(own?.value, "bases")].flatMap((entry) => {
    const path = join(dirname(file), String(entry));
    const inner = kustomizationAt(path);
    if (inner) return listedObjects(inner, seen);
    return (existsSync(path) ? readYamlFile(path) : []).flatMap(({ value, sourceOf }) =>
      isMap(value) ? { value, sourceOf, writtenName: nameOf(value) } : [],
    );
  });
}

/** The local files and folders that a kustomization names, in any field, and those that they name in turn. */
export function kustomizeInputs(file: string, found = new Set<string>()): Set<string> {
  const visit = (value: Json): void => {
    if (typeof value === "object" && value !== null) for (const inner of Object.values(value)) visit(inner);
    if (typeof value !== "string" || !/^[^\n\0]{1,255}$/.test(value)) return;
    // A generator's file may be given as key=path.
    const path = resolve(dirname(file), value.replace(/^[^=]*=/, ""));
    if (found.has(path) || !existsSync(path)) return;
    const inner = kustomizationAt(path);
    if (!inner && !statSync(path).isFile()) return;
    found.add(path);
    if (inner) kustomizeInputs(inner, found);
  };
  for (const { value } of readOrigin(file)) visit(value);
  return found;
}

/** Leaves out the warnings about deprecated fields. */
function errorIn(output: string): string {
  const lines = output.split("\n").filter((line) => !line.startsWith("# Warning"));
  return lines
    .join("\n")
    .trim()
    .replace(/^error: /i, "")
    .replace(/^E\d{4} .*?\] "command failed" err="(.*)"$/s, (_, quoted) => quoted.replace(/\\(["\\])/g, "$1"));
}

/** A generated object is located at the kustomization that generates it, and a remote one at the outermost. */
function tracer(kustomization: string, asGiven: (path: string) => string): (object: JsonMap) => Rendered {
  const files = new Map<string, YamlDocument[]>();
  return (value) => {
    const origin = takeOrigin(value);
    const path = getString(origin, "path") ?? getString(origin, "configuredIn");
    const local = path && !getKey(origin, "repo") ? asGiven(path) : undefined;
    const file = local && existsSync(local) ? local : kustomization;
    const documents = files.get(file) ?? readOrigin(file);
    files.set(file, documents);
    const [written] = documents
      .filter((one) => isMap(one.value) && kindOf(one.value) === kindOf(value))
      .map((one) => ({ ...one, name: getString(one.value, "metadata", "name") ?? "" }))
      .filter(({ name }, _, all) => all.length === 1 || nameOf(value).includes(name))
      .sort((a, b) => b.name.length - a.name.length);
    return { value, writtenName: written?.name ?? nameOf(value), sourceOf: written?.sourceOf ?? (() => ({ file })) };
  };
}

/** It is for kustomize to refuse a file. */
function readOrigin(file: string): YamlDocument[] {
  try {
    return readYamlFile(file, { lenient: true });
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}

function takeOrigin(object: JsonMap) {
  const annotations = getPath(object, "metadata", "annotations");
  if (!isMap(annotations) || !isMap(object.metadata)) return undefined;
  const text = getString(annotations, originKey) ?? "";
  delete annotations[originKey];
  if (Object.keys(annotations).length === 0) delete object.metadata.annotations;
  return parseYaml(text, originKey)[0]?.value;
}
