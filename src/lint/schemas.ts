// Judges the objects of a suite by the schemas of their kinds, with no cluster.

import { isTreeSyntax, type SchemaFault, schemaFaults } from "../checks/schema.ts";
import { formatPath, getKey, getPath, type Json, type JsonMap, type JsonPath } from "../data/json.ts";
import { groupOf, isCrd, kindOf, queryFor } from "../data/objects.ts";
import type { Fault } from "../plan/faults.ts";
import { kindsOf } from "../plan/faults.ts";
import type { CaseObject } from "../plan/plan.ts";
import { parseKubernetesVersion } from "../process/binaries/catalog.ts";
import { findCrdFolder, readCrds } from "../suites/project-crds.ts";
import type { Source } from "../util/errors.ts";
import { isOneTypoFrom } from "../util/spelling.ts";
import { builtInKinds, definitions, knownMinor, objectMeta, removedIn } from "./built-in-kinds.ts";
import type { Findings } from "./findings.ts";
import { isNamed, type KnownKind, kindFault, kindsOfCrd } from "./kinds.ts";

/** A wildcard, or what envsubst, Helm or the like fills in before the run. */
const isPlaceholder = (value: Json | undefined) => typeof value === "string" && /\$[{(A-Za-z_]|\{\{|\*/.test(value);

const kindsIn = (objects: JsonMap[]) => objects.filter((one) => isCrd(queryFor(one))).flatMap(kindsOfCrd);

export interface SchemaSources {
  /** What the config installs. Objects that are no CRDs are passed over. */
  crds: JsonMap[];
  /** Otherwise a case also has the CRDs of the kubebuilder project that it lies in. */
  hasCrdDir: boolean;
  /** If the run would start a cluster of that version. */
  kubernetesVersion?: string;
}

export class SchemaLint {
  readonly #known: KnownKind[];
  readonly #minor: number | undefined;
  /** By folder. */
  readonly #projects = new Map<string, KnownKind[]>();

  constructor(
    private readonly sources: SchemaSources,
    private readonly findings: Findings,
  ) {
    const { crds, kubernetesVersion: version } = sources;
    this.#known = [...builtInKinds, ...kindsIn(crds)];
    this.#minor = version === undefined ? undefined : Number(parseKubernetesVersion(version).split(".")[1]);
  }

  /** Takes all the objects of one case, or of the set-up. */
  async check(objects: CaseObject[], directory: string, faults: Fault[] = []): Promise<void> {
    if (objects.length + faults.length === 0) return;
    const written = objects.filter(({ use }) => use === "write").map(({ value }) => value);
    const known = [...this.#known, ...(await this.#projectKinds(directory)), ...kindsIn(written)];
    const names = [...known.map(({ kind }) => kind), ...objects.map(({ value }) => kindOf(value))];
    for (const fault of faults) this.#checkFault(fault, names);
    for (const object of objects) {
      const { apiVersion, kind } = queryFor(object.value);
      if (object.mayBeRefused || [apiVersion, kind].some((text) => !text || isTreeSyntax(text) || isPlaceholder(text)))
        continue;
      const candidates = known.filter((one) => one.apiVersion === apiVersion && isNamed(one, kind));
      if (candidates.length > 0) this.#checkFields(object, candidates, objects);
      else if (!object.mayBeUnserved && kind !== "List") this.#checkKind(object, known);
    }
  }

  async #projectKinds(directory: string): Promise<KnownKind[]> {
    const folder = this.sources.hasCrdDir ? undefined : (findCrdFolder(directory) ?? findCrdFolder("."));
    if (folder === undefined) return [];
    const kinds = this.#projects.get(folder) ?? kindsIn(await readCrds(folder, this.findings.warn));
    this.#projects.set(folder, kinds);
    return kinds;
  }

  /** A kind that is like no other may have a CRD that we do not have. */
  #checkFault(fault: Fault, known: string[]): void {
    for (const kind of kindsOf(fault)) {
      if (known.some((name) => name.toLowerCase() === kind.toLowerCase())) continue;
      const meant = known.find((name) => isOneTypoFrom(kind, name));
      if (meant) this.findings.add("error", `there is no kind ${kind}; did you mean "${meant}"?`, fault.source);
    }
  }

  #checkKind({ value, sourceOf }: CaseObject, known: KnownKind[]): void {
    const { apiVersion, kind } = queryFor(value);
    const removed = removedIn(apiVersion, kind);
    if (removed !== undefined) {
      const namesakes = builtInKinds.filter((one) => isNamed(one, kind));
      const successor = namesakes.findLast((one) => groupOf(one.apiVersion) === groupOf(apiVersion)) ?? namesakes[0];
      const advice = successor ? `; use ${successor.apiVersion}` : "";
      const message = `${kind} is not served in ${apiVersion} since Kubernetes 1.${removed}${advice}`;
      if (removed <= (this.#minor ?? knownMinor)) this.findings.add("error", message, sourceOf(["apiVersion"]));
      return;
    }
    const fault = kindFault({ apiVersion, kind }, known);
    if (fault) this.#report(fault.message, sourceOf([fault.field]), fault.mayBeNewer && { isMisspelt: false });
  }

  /** A case may replace a CRD, so only what is wrong by each of the kind's schemas counts. */
  #checkFields(object: CaseObject, candidates: KnownKind[], ofCase: CaseObject[]): void {
    const { value, sourceOf, use, isTree } = object;
    if (use === "name") return;
    const rules = { isTree, isWritten: use === "write", metadata: objectMeta };
    const [faults = [], ...others] = candidates.map(({ root = {} }) =>
      schemaFaults(value, { root, definitions }, rules),
    );
    const isBuiltIn = candidates.some((one) => one.isBuiltIn);
    for (const fault of faults) {
      const { path, message, unknown } = fault;
      const written = getPath(value, ...path);
      if (!others.every((list) => list.some((other) => formatPath(other.path) === formatPath(path)))) continue;
      if (unknown?.what === "field" ? testsPruning(value, path, ofCase) : isPlaceholder(written)) continue;
      if (isHarmless(fault, object, isBuiltIn)) continue;
      this.#report(message, sourceOf(path), isBuiltIn && path[0] !== "metadata" && unknown);
    }
  }

  /** `novelty` is given for what a later Kubernetes than we know might have. */
  #report(message: string, source: Source, novelty?: false | { isMisspelt: boolean }): void {
    const [findings, minor] = [this.findings, this.#minor];
    const isCertain = !novelty || (minor === undefined ? novelty.isMisspelt : minor <= knownMinor);
    if (isCertain) findings.add("error", message, source);
    else if (minor === undefined || novelty.isMisspelt)
      findings.add("warning", `as of Kubernetes 1.${knownMinor}, ${message}`, source);
  }
}

function isHarmless({ path, unknown }: SchemaFault, { value, use }: CaseObject, isBuiltIn: boolean): boolean {
  const written = getPath(value, ...path);
  // Go reads an empty text as a field that is not set.
  if (unknown?.what === "value") return isBuiltIn && written === "";
  // A blank namespace, or blank metadata, means the case's namespace.
  return use !== "write" && written === null && /^metadata(\.namespace)?$/.test(formatPath(path));
}

/** Whether the case writes the field, and also checks that it is not there. */
function testsPruning({ kind }: JsonMap, path: JsonPath, objects: CaseObject[]): boolean {
  const mentions = objects.filter(({ value }) => value.kind === kind && getPath(value, ...path) !== undefined);
  const wantsAbsence = ({ value, use, isTree }: CaseObject) => {
    const written = getPath(value, ...path);
    return use === "forbid" || (use === "assert" && ((isTree && written === null) || !!getKey(written, "$absent")));
  };
  return mentions.some(({ use }) => use === "write") && mentions.some(wantsAbsence);
}
