// Whether binaries are here or can be installed. Nothing is installed, and no server is asked.
import { releasedVersions } from "../process/binaries/archives.ts";
import { type BinaryName, binaryVersion, cachedFile, describeBinaries, minorOf } from "../process/binaries/catalog.ts";
import { fromConda } from "../process/binaries/conda.ts";
import { type FindOptions, findOwnBinaries } from "../process/binaries/find.ts";
import { offersOf, remedyFor, sourceNames } from "../process/binaries/sources.ts";
import { isExecutable } from "../process/path.ts";
import { UserError } from "../util/errors.ts";

export interface Findings {
  /** Each is a cause, and on the lines after it the remedy. */
  problems: string[];
  notes: string[];
}

/** `names` are all that are used together, since an API server decides the version of the rest. */
export async function checkBinaries(
  names: readonly BinaryName[],
  shown: readonly BinaryName[],
  options: FindOptions,
): Promise<Findings> {
  const own = await findOwnBinaries(names, options).catch((error) => {
    if (error instanceof UserError) return error;
    throw error;
  });
  if (own instanceof UserError) return { problems: [`${own.message}\ncorrect or unset that variable`], notes: [] };
  const version = own.kubernetesVersion;
  const fileOf = (name: BinaryName) => own.found[name] ?? cachedFile(name, version);
  const missing = names.filter((name) => !isExecutable(fileOf(name)));
  const unsupplied = missing.filter((name) => offersOf(name, version).every((offer) => typeof offer === "string"));
  const problems: string[] = [];
  if (unsupplied.length > 0) {
    problems.push(`no source has ${describeBinaries(unsupplied, version)}\n${remedyFor(unsupplied, version)}`);
  }
  const present: string[] = [];
  for (const name of shown.filter((each) => !missing.includes(each))) {
    const actual = await binaryVersion(name, fileOf(name), options.signal);
    if (actual === undefined) problems.push(`${fileOf(name)} does not run\nreplace or remove it`);
    else present.push(`${name} ${actual}`.trim());
  }
  const later = missing.filter((name) => !unsupplied.includes(name));
  const notes = [present.join(", "), later.length > 0 ? `installs on first use: ${later.join(", ")}` : ""];
  return { problems, notes: notes.filter(Boolean) };
}

/** The versions of a server that can be installed, as `1.30, 1.31`. */
export function installableVersions(name: BinaryName, version: string): string {
  const sources = sourceNames(name);
  const minors = sources.includes("releases") ? [...new Set(releasedVersions(name).map(minorOf))] : [];
  const hasConda = sources.includes("conda-forge") && typeof fromConda(name, version) === "object";
  return [...minors, ...(hasConda ? ["any that conda-forge has"] : [])].join(", ") || "none";
}
