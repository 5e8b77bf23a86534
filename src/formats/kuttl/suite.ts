// What a TestSuite does around its cases: CRDs, manifests and commands first, and hooks last.

import type { Manifest } from "../../checks/differences.ts";
import { getPath, type JsonMap } from "../../data/json.ts";
import { isCrd, kindOf, queryFor } from "../../data/objects.ts";
import type { Operation, Suite } from "../../plan/plan.ts";
import type { Source, Warn } from "../../util/errors.ts";
import type { Reader } from "../common/files.ts";
import { isFolder } from "../common/files.ts";
import { kustomizationAt, kustomize } from "../common/kustomize.ts";
import { isManifestFile, manifestFiles, refuseKustomizations, renderSome } from "../common/manifests.ts";
import { toCommandOperations } from "./commands.ts";
import { readManifests } from "./documents.ts";
import { toApply } from "./objects.ts";
import type { Settings } from "./settings.ts";
import { timeoutFor } from "./timeouts.ts";

export async function loadSetup(settings: Settings, reader: Reader): Promise<Omit<Suite, "findCases">> {
  const { fields } = settings;
  const commands = await suiteCommands(settings);
  const namespace = settings.isExtended ? fields.namespace || undefined : undefined;
  const creation: Operation = { type: "namespace", timeoutMs: timeoutFor("setupWrite", fields), onFailure: "stop" };
  const setup = [...(namespace ? [creation] : []), ...(await manifestOperations(settings, reader)), ...commands.setup];
  return {
    namespace,
    setup,
    finally: commands.finally,
    cleanup: { when: fields.delete ?? "all", timeoutMs: timeoutFor("cleanup", fields) },
  };
}

async function manifestOperations({ fields, at }: Settings, reader: Reader): Promise<Operation[]> {
  const manifests = fields.crdDir ? await readCrds(fields.crdDir, reader, at("crdDir")) : [];
  if (fields.manifestsDir) manifests.push(...(await readObjects(fields.manifestsDir, reader, at("manifestsDir"))));
  for (const [i, path] of (fields.manifestDirs ?? []).entries())
    if (path) manifests.push(...(await readObjects(path, reader, at("manifestDirs", i))));
  return manifests.map((manifest) => toApply(manifest, timeoutFor("setupWrite", fields), "stop"));
}

async function readCrds(path: string, reader: Reader, source?: Source): Promise<Manifest[]> {
  const isWanted = (object: JsonMap) => isCrd(queryFor(object));
  const kustomization = kustomizationAt(path);
  if (kustomization) {
    const isWhole = (crd: JsonMap) => getPath(crd, "spec", "names") !== undefined;
    const readFiles = () => filesOf(path, source).flatMap(readManifests);
    const crds = await renderSome(kustomization, { isWanted, isWhole, readFiles }, { ...reader, source });
    if (crds.length === 0) reader.warn(`${path} renders no CRD`, source);
    return crds;
  }
  return readTree(path, reader.warn, source).filter((manifest) => {
    const kind = kindOf(manifest.value);
    if (isWanted(manifest.value)) return true;
    if (kind !== "Kustomization")
      reader.warn(`this ${kind} is skipped: crdDir is only for CRDs`, manifest.sourceOf([]), { folded: true });
    return false;
  });
}

async function readObjects(path: string, reader: Reader, source?: Source): Promise<Manifest[]> {
  const kustomization = kustomizationAt(path);
  if (kustomization) return kustomize(kustomization, { ...reader, source });
  refuseKustomizations(path, filesOf(path, source), source);
  return readTree(path, reader.warn, source);
}

function filesOf(root: string, source?: Source): string[] {
  return isFolder(root, source) ? manifestFiles(root, source) : [root].filter(isManifestFile);
}

function readTree(root: string, warn: Warn, source?: Source): Manifest[] {
  const manifests = filesOf(root, source).flatMap(readManifests);
  if (manifests.length === 0) warn(`${root} holds no objects in .yaml, .yml or .json files`, source);
  return manifests;
}

async function suiteCommands({ fields, at }: Settings): Promise<Record<"setup" | "finally", Operation[]>> {
  const options = { directory: ".", timeoutMs: timeoutFor("setupCommand", fields) };
  const { commands, hooks: { beforeAll, afterAll } = {} } = fields;
  return {
    setup: [
      ...(await toCommandOperations(commands, (i) => at("commands", i), options)),
      ...(await toCommandOperations(beforeAll, (i) => at("hooks", "beforeAll", i), options)),
    ],
    finally: await toCommandOperations(afterAll, (i) => at("hooks", "afterAll", i), {
      ...options,
      timeoutMs: timeoutFor("cleanupCommand", fields),
      runsAll: true,
    }),
  };
}
